"""Keeps the tools that a chat is offered the same from one request to the next, for as long as they serve.

Tools come first in a prompt, so after any change a provider reads the whole chat again, at its full price.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from glassdesk.agent.aliases import alias_for
from glassdesk.core.tools import Tool

# From this change on, a chat is taken to range widely. It is then offered all that fits,
WIDENS_AT_CHANGE = 2
# provided that this is at least this share of its tools. Otherwise the next change would come just as soon.
WIDE_SHARE = 0.75


@dataclass(frozen=True)
class Room:
    """The room says how much may be offered."""

    tokens: float
    usual_count: int
    wide_count: int
    size_of: Callable[[Tool], int]

    def fill(self, tools: Sequence[Tool], most: int) -> list[Tool]:
        taken: list[Tool] = []
        left = self.tokens
        for tool in tools:
            size = self.size_of(tool)
            if len(taken) < most and size <= left:
                taken.append(tool)
                left -= size
        return taken


@dataclass
class StandingOffer:
    """An offer serves one chat. It keeps only names, so a tool that is withdrawn meanwhile is not offered again."""

    _names: list[str] = field(default_factory=list)
    _changes: int = 0
    _is_wide: bool = False

    def renew(
        self, chosen: Sequence[Tool], essential: set[str], by_name: Mapping[str, Tool], room: Room
    ) -> Sequence[Tool]:
        """Returns the tools to offer. They include the chosen ones, or in a wide offer at least the essential ones."""
        standing = [name for name in self._names if name in by_name]
        wanted = _names_of(chosen)
        missing = set(wanted) - set(standing)
        if self._is_wide:
            missing &= essential
        tools = [by_name[name] for name in standing]
        still_fits = len(room.fill(tools, room.wide_count)) == len(tools)
        if still_fits and not missing:
            return tools

        if standing:
            self._changes += 1
        names = self._choose_names(wanted, standing, by_name, room)
        # What stays keeps its place, so that a provider can reuse at least that.
        self._names = [name for name in standing if name in names] + sorted(names.difference(standing))
        return [by_name[name] for name in self._names]

    def _choose_names(
        self, wanted: list[str], standing: list[str], by_name: Mapping[str, Tool], room: Room
    ) -> set[str]:
        def fill(names: list[str], most: int) -> set[str]:
            return set(_names_of(room.fill([by_name[name] for name in dict.fromkeys(names)], most)))

        if self._changes >= WIDENS_AT_CHANGE:
            wide = fill([*wanted, *standing, *by_name], room.wide_count)
            self._is_wide = wide.issuperset(wanted) and len(wide) >= len(by_name) * WIDE_SHARE
            if self._is_wide:
                return wide
        both = {*wanted, *standing}
        if fill([*wanted, *standing], room.usual_count) == both:
            return both
        return set(wanted)


def _names_of(tools: Sequence[Tool]) -> list[str]:
    return [alias_for(tool.server, tool.name) for tool in tools]
