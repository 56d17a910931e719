"""Reads and writes a list of users or groups in one field, or one cell.

A group from single sign-on may have a comma in its name. Such a name stands in quotation marks, as in a CSV file.
"""

import re
from collections.abc import Iterable

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _

_SEPARATORS = ",;，；、､\r\n"
_QUOTED_NAME = rf'[^\S\r\n]*"(?P<quoted>(?:[^"]|"")*)"[^\S\r\n]*(?![^{_SEPARATORS}])'
_NAME = re.compile(rf"{_QUOTED_NAME}|[^{_SEPARATORS}]+")


def tidy_names(names: Iterable[str]) -> list[str]:
    """Returns the names in their order, with single spaces. Empty ones go, as does one that comes again in any case."""
    tidied: dict[str, str] = {}
    for given in names:
        name = " ".join(as_storable(given).split())
        if name:
            tidied.setdefault(name.casefold(), name)
    return list(tidied.values())


def split_names(text: str) -> list[str]:
    names = []
    for match in _NAME.finditer(text):
        if match["quoted"] is None:
            names.append(match[0])
        else:
            names.append(match["quoted"].replace('""', '"'))
    return tidy_names(names)


def read_one_group(text: str) -> str:
    """Reads a field that takes one group, or none. A list is refused, since as one name it would match nobody."""
    names = split_names(text)
    if len(names) > 1:
        raise Invalid(
            _("Name one group here. If %(text)s is one name, put quotation marks around it.", text=text[:100])
        )
    return "".join(names)


def join_names(names: Iterable[str]) -> str:
    """Writes the names so that `split_names` gives them back."""
    return ", ".join(map(_quote_if_needed, names))


def _quote_if_needed(name: str) -> str:
    if name.startswith('"') or any(separator in name for separator in _SEPARATORS):
        return '"' + name.replace('"', '""') + '"'
    return name
