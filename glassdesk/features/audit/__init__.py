"""Lets admins read, verify, prune and erase the audit log. `store/audit` writes it."""
