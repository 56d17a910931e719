"""Writes an argument's name and value as a card shows them: whole, and with nothing invisible."""

import json
from collections import Counter
from typing import Any

import regex

from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, label

VALUES_IN_A_LINE = 8
LENGTH_IN_A_LINE = 60
MAX_COLUMNS = 12
# What lies deeper than this is shown as JSON.
MAX_DEPTH = 12

# These characters draw nothing, or move other text. The selector that turns the sign before it into an emoji
# is not among them, since its effect shows.
_UNSEEN = regex.compile(
    r"(?:(?!(?<=\p{Extended_Pictographic})\ufe0f)"
    r"[[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u200a\u2800\ufffc\U0001d159]--[\n\t]]){1,1000}",
    regex.VERSION1,
)


def make_visible(text: str) -> str:
    """Spells out what would hide or reorder text, so that a person approves what is really sent."""
    return str(_UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text, concurrent=True))


def names_of(arguments: Arguments) -> list[str]:
    """Returns the names in words, except those that would then read alike, such as `user_id` and `userId`."""
    labels = [label(name) for name in arguments]
    uses = Counter(labels)
    return [make_visible(words if uses[words] == 1 else name) for name, words in zip(arguments, labels, strict=True)]


def text_of(value: Any) -> str:
    """Returns the whole value as one text."""
    if isinstance(value, str) and value and value == value.strip():
        return make_visible(value)
    if isinstance(value, str):  # the quotes show that it is empty, or has space at an end
        return f'"{make_visible(value)}"'
    return make_visible(json.dumps(value, ensure_ascii=False))


def describe_value(value: Any, depth: int = 0) -> dict[str, Any]:
    """Describes a value for values.html: as a table, as labelled fields, as numbered lines, or as text."""
    if value in (None, [], {}):
        return {"text": _("(empty)")}
    if isinstance(value, bool):
        return {"text": _("Yes") if value else _("No")}
    if depth >= MAX_DEPTH or not isinstance(value, list | dict):
        return {"text": text_of(value)}
    if isinstance(value, dict):
        views = [describe_value(inner, depth + 1) for inner in value.values()]
        return {"fields": list(zip(names_of(value), views, strict=True))}
    columns = _find_columns(value)
    if not columns:
        return {"lines": [describe_value(inner, depth + 1) for inner in value]}
    rows = [
        [describe_value(row[name], depth + 1) if name in row else {"text": ""} for name in columns] for row in value
    ]
    return {"columns": names_of(columns), "rows": rows}


def line_of(arguments: Arguments) -> str:
    """Returns the beginning of each value, to tell a call that has been decided from others of its tool."""
    parts = []
    for name, value in zip(names_of(arguments)[:VALUES_IN_A_LINE], arguments.values(), strict=False):
        parts.append(f"{shorten(name)}: {shorten(text_of(value))}")
    if len(arguments) > VALUES_IN_A_LINE:
        parts.append("…")
    return " · ".join(parts)


def shorten(text: str, length: int = LENGTH_IN_A_LINE) -> str:
    return text if len(text) <= length else text[:length] + "…"


def _find_columns(items: list[Any]) -> dict[str, None]:
    """Returns the names of the items' fields in order, if the items are records that fit into a table."""
    if not all(isinstance(item, dict) for item in items):
        return {}
    columns = dict.fromkeys(name for item in items for name in item)
    return columns if len(columns) <= MAX_COLUMNS else {}
