"""These modules write the audit log as a signed chain. `features/audit` reads and verifies it."""
