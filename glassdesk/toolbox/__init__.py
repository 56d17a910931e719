"""The toolbox holds the MCP servers: their configuration, their open connections and their tools."""
