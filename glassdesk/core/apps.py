"""Names what the kernel knows of MCP Apps: who calls for an app, and how a step keeps the reply that an app reads."""

# This is the caller of a run that an app has asked for.
APP = "app"
PAGE_TYPE = "text/html;profile=mcp-app"

# An app reads a reply in the protocol's own shape. That is kept as a file of the step, and so is masked as files are.
REPLY_TYPE = "application/vnd.glassdesk.reply+json"
# The file's name says whether the reply opens an app, or answers one that is open.
OPENING_REPLY = "app.json"
ANSWERING_REPLY = "reply.json"
