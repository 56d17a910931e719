"""Admins set the gate's rules and controls here, and accept tools that have changed."""
