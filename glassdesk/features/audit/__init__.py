"""Admins read, verify, prune and erase the audit log here. `store/audit` writes it."""
