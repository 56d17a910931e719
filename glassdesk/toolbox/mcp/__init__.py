"""These modules are the MCP client: its connections, transports and sign-in."""
