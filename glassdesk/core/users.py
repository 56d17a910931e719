from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Role = Literal["member", "admin"]


@dataclass(frozen=True)
class User:
    id: str
    name: str
    role: Role
    groups: tuple[str, ...] = ()
    disabled: bool = False
    has_password: bool = False
    email: str | None = None
    timezone: str | None = None  # as their browser last told
    language: str | None = None  # the same
    is_from_provider: bool = False  # they sign in by OIDC
    # Another agent is acting for them, by a token that can neither administer nor approve.
    is_agent: bool = False

    @property
    def is_admin(self) -> bool:
        return self.role == "admin" and not self.is_agent


@dataclass(frozen=True)
class Audience:
    """Those who get a server, when not everyone does."""

    users: Sequence[str] = ()
    groups: Sequence[str] = ()

    def includes(self, name: str, groups: Sequence[str]) -> bool:
        return name in self.users or any(is_in(group, groups) for group in self.groups)


def is_in(group: str, groups: Sequence[str]) -> bool:
    return group.casefold() in map(str.casefold, groups)
