"""Holds a server's instructions for the model as a tool, so that admins see, pin and deny them as they do any tool."""

import json
from functools import lru_cache

from glassdesk.core.tools import Tool

NAME = ".instructions"
MAX_LENGTH = 4000


@lru_cache(256)  # the gate knows an unchanged set of tools by their identity
def as_tool(server: str, text: str) -> Tool:
    """Returns the tool whose description is the instructions. No model is offered it as a function."""
    if len(text) > MAX_LENGTH:
        text = text[: MAX_LENGTH - 1] + "…"
    definition = json.dumps({"description": text})
    return Tool(server, NAME, text, {"type": "object"}, "read", for_model=False, definition=definition)
