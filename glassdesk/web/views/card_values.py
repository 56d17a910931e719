"""Writes an argument's name and value as a card shows them: whole, and with nothing invisible."""

import json
from collections import Counter
from typing import Any

import regex

from glassdesk.core.tools import Arguments, label

VALUES_IN_A_LINE = 8
LENGTH_IN_A_LINE = 60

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


def lines_of(value: Any) -> list[str]:
    """Returns the value in pieces that each begin a line: one for each row of a table, and otherwise just one."""
    if isinstance(value, str) and value and value == value.strip():
        return [make_visible(value)]
    if isinstance(value, str):  # the quotes show that it is empty, or has space at an end
        return [f'"{make_visible(value)}"']
    if not _is_table(value):
        return [_as_json(value)]
    lines = [_as_json(row) + ", " for row in value]
    lines[0] = "[" + lines[0]
    lines[-1] = lines[-1].removesuffix(", ") + "]"
    return lines


def line_of(arguments: Arguments) -> str:
    """Returns the beginning of each value, to tell a call that has been decided from others of its tool."""
    parts = []
    for name, value in zip(names_of(arguments)[:VALUES_IN_A_LINE], arguments.values(), strict=False):
        parts.append(f"{shorten(name)}: {shorten(''.join(lines_of(value)))}")
    if len(arguments) > VALUES_IN_A_LINE:
        parts.append("…")
    return " · ".join(parts)


def shorten(text: str) -> str:
    return text if len(text) <= LENGTH_IN_A_LINE else text[:LENGTH_IN_A_LINE] + "…"


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict | list) for row in value)


def _as_json(value: Any) -> str:
    return make_visible(json.dumps(value, ensure_ascii=False))
