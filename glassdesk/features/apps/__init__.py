"""Shows a tool's own interface, an MCP App, in its step."""
