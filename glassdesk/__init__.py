"""Glassdesk is a chat app in which business users work through MCP tools, and see every step.

The commands, settings and HTTP routes are the public interface, and of Python names only `glassdesk.workflows`.
"""
