"""Speaks MCP 2026-07-28, which has no session and no handshake. The MCP SDK that Chainlit pins does not know it."""
