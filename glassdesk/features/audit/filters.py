"""Defines what the audit log can be filtered by."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class CallFilter:
    equal: dict[str, str]  # the value that each named column must have
    since: datetime | None = None
    until: datetime | None = None
    arguments: str = ""  # a text that stands anywhere in them


@dataclass(frozen=True)
class SetupFilter:
    user: str = ""
    action: str = ""  # an action, or its first part, such as "rule"
    target: str = ""  # a target, or any part of it
    since: datetime | None = None
    until: datetime | None = None
