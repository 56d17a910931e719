"""Holds the tables, and the kernel's queries by subject. A query is a plain function that takes a session."""
