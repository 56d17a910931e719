"""Describes what is lost with a server when it is removed, and what then stops working."""

from dataclasses import dataclass, field
from typing import Any

from glassdesk.store.rules import Rule


@dataclass
class Dependants:
    rules: list[Rule] = field(default_factory=list)
    denied_tools: list[str] = field(default_factory=list)  # by their own policy
    tools_with_settings: int = 0
    is_marked_untrusted: bool = False
    credentials: int = 0
    routines: int = 0
    schedules: int = 0

    def add_settings(self, tool: str, settings: dict[str, Any]) -> None:
        """Counts the settings of one tool. If `tool` is empty, they are the settings of the whole server."""
        if not tool:
            self.is_marked_untrusted = bool(settings.get("untrusted"))
        elif settings:
            self.tools_with_settings += 1
        if settings.get("policy") == "deny":
            self.denied_tools.append(tool)
