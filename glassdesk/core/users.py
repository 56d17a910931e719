"""Defines users, and who gets a server."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Role = Literal["member", "admin"]
# A "first password" comes with a new account, and a "password" replaces whatever its user had. An "invitation" is the
# link by which a first password was chosen.
AuthMethod = Literal["token", "password", "first password", "invitation"]
# Every account that an admin adds begins with one of these.
FIRST_MEANS: frozenset[AuthMethod] = frozenset(("first password", "invitation"))


class Maker(NamedTuple):
    """A maker is an admin who made another user's token, password or invitation, and so could be the one using it."""

    name: str
    means: AuthMethod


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
    # These two are as their browser last reported them.
    timezone: str | None = None
    language: str | None = None
    is_from_provider: bool = False  # they sign in by OIDC
    # Another agent is acting for them, by a token that can neither administer nor approve.
    is_agent: bool = False
    makers: tuple[Maker, ...] = ()  # who made the token or password that they came in by

    @property
    def is_admin(self) -> bool:
        return self.role == "admin" and not self.is_agent

    @property
    def barred_requesters(self) -> list[str]:
        """Names the users whose calls this token or sign-in cannot decide.

        They are its makers, who could otherwise use it to approve their own calls. An account's first means of
        signing in bars nobody.
        """
        return [maker.name for maker in self.makers if maker.means not in FIRST_MEANS]


class Author(NamedTuple):
    """An author says whose words a text holds, which decides the providers that it may go to."""

    user_id: str
    thread_id: str | None = None  # a copy of a shared chat also holds the words of those who had it before


@dataclass(frozen=True)
class Audience:
    """An audience lists those who get a server, when not everyone does."""

    users: Sequence[str] = ()
    groups: Sequence[str] = ()

    def includes(self, name: str, groups: Sequence[str]) -> bool:
        return name in self.users or any(is_in_group(group, groups) for group in self.groups)


def is_in_group(group: str, groups: Sequence[str]) -> bool:
    """Says whether the group is one of these, without regard to case."""
    return group.casefold() in map(str.casefold, groups)
