"""Turns what an admin enters on the assistants page into an assistant."""

import re

from glassdesk.agent.assistants import MODEL, NAME, Assistant
from glassdesk.core.controls import validate_as
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.assistants.tool_names import ToolNames
from glassdesk.text.name_lists import split_names


def name_for(entered: str, is_new: bool) -> str:
    """Returns the name that an assistant is stored under. A new one has underscores for its spaces."""
    if is_new:
        return "_".join(entered.split())
    return entered


def assistant_from(fields: dict[str, str], name: str, before: Assistant | None, tool_names: ToolNames) -> Assistant:
    """Makes an assistant from the fields that were filled in. `before` is the assistant that it replaces."""
    if not re.fullmatch(NAME, name):
        raise Invalid(_("Name it with up to 40 Latin letters, digits and spaces, beginning with a letter."))
    if "model" in fields and not re.fullmatch(MODEL, fields["model"]):
        raise Invalid(_("Give the model with its provider, such as openai:NAME or anthropic:NAME."))
    texts: dict[str, str] = {key: fields[key] for key in ("instructions", "description", "model") if key in fields}
    starters = _parse_starters(fields.get("starters", ""), before)
    collections = [value for key, value in fields.items() if key.startswith("collection-")]
    lists = {"starters": starters, "tools": _parse_tools(fields, before, tool_names), "collections": collections}
    return validate_as(Assistant, {**texts, "name": name, **lists})


def _parse_starters(text: str, before: Assistant | None) -> list[dict[str, str | None]]:
    """Reads lines of the form `Label | Message`. A starter keeps what it needed under the same label."""
    earlier = before.starters if before else []
    needs = {starter.label: starter.model_dump(include={"server", "workflow"}) for starter in earlier}
    starters = []
    for line in text.splitlines():
        if line.strip():
            label, _bar, message = line.partition("|")
            label = label.strip()
            starters.append({"label": label, "message": message.strip() or label, **needs.get(label, {})})
    return starters


def _parse_tools(fields: dict[str, str], before: Assistant | None, tool_names: ToolNames) -> list[str] | None:
    """Returns the tools that the assistant is limited to, or None if it may use all that the user has."""
    if "no_tools" in fields:
        return []
    kept = before.tools if before else None
    return tool_names.resolve(split_names(fields.get("tools", "")), kept or []) or None
