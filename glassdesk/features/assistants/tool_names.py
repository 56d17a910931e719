"""Checks the tools that an assistant is limited to against those that the servers have."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.toolbox.server import Server


class ToolNames:
    """These are the names that a pattern can match: each server's, and each tool's as `server.tool`."""

    def __init__(self, servers: Collection[Server]) -> None:
        self._names = [server.name for server in servers]
        self._names += [f"{server.name}.{tool.name}" for server in servers for tool in server.tools]
        # A server that is off, or that nobody has signed in to, may have any tool.
        self._unlisted = tuple(f"{server.name}." for server in servers if not server.tools)

    def list_unmatched(self, patterns: Iterable[str] | None) -> list[str]:
        return [pattern for pattern in patterns or () if not self._matches(pattern)]

    def resolve(self, typed: Sequence[str], kept: Collection[str]) -> list[str]:
        """Spells each pattern as the servers do, and refuses one that matches nothing, unless it is to be `kept`."""
        return [pattern if pattern in kept else self._spell(pattern) for pattern in typed]

    def _matches(self, pattern: str) -> bool:
        return pattern.startswith(self._unlisted) or any(fnmatchcase(name, pattern) for name in self._names)

    def _spell(self, typed: str) -> str:
        """Also takes a name as the pages show it, such as "Inventory · Deduct stock"."""
        if self._matches(typed):
            return typed
        by_plain_name = {_simplify(name): name for name in self._names}
        if _simplify(typed) in by_plain_name:
            return by_plain_name[_simplify(typed)]
        if self._matches(typed.lower()):
            return typed.lower()
        message = _("Nothing was saved: there is no server or tool named %(name)s.", name=typed[:100])
        of_that_tool = [name for name in self._names if _simplify(name.partition(".")[2]) == _simplify(typed)]
        similar = of_that_tool or difflib.get_close_matches(typed[:100].lower(), self._names, n=1)
        if similar:
            message += " " + _("Did you mean %(name)s?", name=similar[0])
        raise Invalid(message)


def _simplify(name: str) -> str:
    return "".join(sign for sign in name.casefold() if sign not in " _-.·")
