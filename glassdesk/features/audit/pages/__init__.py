"""These pages show admins the audit log, and an overview of use."""
