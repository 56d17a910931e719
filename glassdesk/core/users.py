from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Role = Literal["member", "admin"]
# A "first password" comes with a new account, and a "password" replaces whatever its user had.
Means = Literal["token", "password", "first password"]


class Maker(NamedTuple):
    """An admin who made another user's token or set their password, and so could be the one who is using it."""

    name: str
    means: Means


def makers_in(stored: Iterable[Sequence[Any]] | None) -> tuple[Maker, ...]:
    return tuple(Maker(*pair) for pair in stored or ())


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
    makers: tuple[Maker, ...] = ()  # of the token or password that they came in by

    @property
    def is_admin(self) -> bool:
        return self.role == "admin" and not self.is_agent

    @property
    def barred_requesters(self) -> list[str]:
        """Names those whose calls this token or sign-in cannot decide, since they could be approving their own.

        A first password bars nobody: every account that an admin adds begins with one.
        """
        return [maker.name for maker in self.makers if maker.means != "first password"]


@dataclass(frozen=True)
class Audience:
    """Those who get a server, when not everyone does."""

    users: Sequence[str] = ()
    groups: Sequence[str] = ()

    def includes(self, name: str, groups: Sequence[str]) -> bool:
        return name in self.users or any(is_in(group, groups) for group in self.groups)


def is_in(group: str, groups: Sequence[str]) -> bool:
    return group.casefold() in map(str.casefold, groups)
