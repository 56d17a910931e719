"""Admins give workflows to groups."""
