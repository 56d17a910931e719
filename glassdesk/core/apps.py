"""Names what the kernel knows of MCP Apps: who calls for an app, and how a step keeps the reply that an app reads."""

from glassdesk.core.steps import Step, StepFile

# This is the caller of a run that an app has asked for.
APP = "app"
PAGE_TYPE = "text/html;profile=mcp-app"

# An app reads a reply in the protocol's own shape. That is kept as a file of the step, and so is masked as files are.
REPLY_TYPE = "application/vnd.glassdesk.reply+json"
# The file's name says whether the reply opens an app, or answers one that is open.
OPENING_REPLY = "app.json"
ANSWERING_REPLY = "reply.json"


def find_reply(step: Step) -> StepFile | None:
    return next((file for file in step.files if file.media_type == REPLY_TYPE), None)


def opens_app(step: Step) -> bool:
    reply = find_reply(step)
    return reply is not None and reply.name == OPENING_REPLY and not step.parent_id
