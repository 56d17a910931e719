"""Admins add, switch and try MCP servers here, and users list and call their tools."""
