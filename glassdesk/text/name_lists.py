"""Splits a list of users or groups that was typed into one field, or one cell."""

import re

_SEPARATOR = re.compile(r"[,;，；、､\r\n]")


def split_names(text: str) -> list[str]:
    """Returns the names in their order. One that comes again, in any case, is left out."""
    names: dict[str, str] = {}
    for part in _SEPARATOR.split(text):
        name = " ".join(part.split())
        if name:
            names.setdefault(name.casefold(), name)
    return list(names.values())
