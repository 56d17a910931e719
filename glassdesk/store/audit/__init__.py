"""These modules write the audit log as a signed chain, and verify it."""
