"""Reads and writes what is in doubt about a result. Whatever is made from that result inherits its doubts."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from glassdesk.core.builtin_servers import carries_doubts
from glassdesk.core.i18n import _


def doubts_in(server: str, result: Any) -> list[str]:
    """Reads the doubts from a step's parsed result, which has one on each line of its field `doubts`."""
    if not carries_doubts(server) or not isinstance(result, dict):
        return []
    lines = result.get("doubts")
    return lines.splitlines() if isinstance(lines, str) else []


def as_doubts_field(doubts: Iterable[str]) -> dict[str, str]:
    """Returns the field that names the doubts in a result, or no field if there are none."""
    lines = "\n".join(dict.fromkeys(doubts))
    return {"doubts": lines} if lines else {}


def add_doubts(result: str, doubts: Iterable[str], is_complete: bool = True) -> str:
    """Adds the doubts to a JSON object that has other fields. They come first, since a long result is cut."""
    fields = as_incomplete_field(is_complete) | as_doubts_field(doubts)
    if not fields:
        return result
    return json.dumps(fields, ensure_ascii=False).removesuffix("}") + ", " + result.removeprefix("{")


def as_incomplete_field(is_complete: bool) -> dict[str, str]:
    """Returns the field by which a built-in tool's result says that it lacks rows, or no field if it is complete."""
    return {} if is_complete else {"incomplete": describe_incomplete()}


def says_incomplete(result: str) -> bool:
    """Tells whether a built-in tool's result has that field. It must come first, since a long result is cut."""
    return result.startswith('{"incomplete": ')


def describe_incomplete() -> str:
    return _("Incomplete: rows are missing from the data behind this, so totals and counts may be wrong.")


def digest_of_doubt(doubt: str) -> str:
    return hashlib.sha256(doubt.encode()).hexdigest()
