"""Follows a tool's pages to their end, and makes one table of them."""
