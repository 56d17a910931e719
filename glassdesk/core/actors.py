"""Tracks who is acting. Each face says so once, and the audit log reads it wherever the set-up then changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Self

from glassdesk.core.users import AuthMethod, Maker, User


@dataclass(frozen=True)
class Actor:
    name: str
    caller: str  # how they came in: page, api, command, sso, a run's caller, or system
    makers: tuple[Maker, ...] = ()
    is_user: bool = False

    @classmethod
    def of(cls, user: User, caller: str) -> Self:
        return cls(user.name, caller, user.makers, is_user=True)

    def makers_for(self, owner: str, method: AuthMethod) -> list[Maker]:
        """Returns who else could use a token or password that this actor makes for `owner`."""
        makers = list(self.makers)
        if self.is_user:
            makers.append(Maker(self.name, method))
        return [maker for maker in dict.fromkeys(makers) if maker.name != owner]


# No user's name has brackets, so none can pass for these.
SYSTEM = Actor("(glassdesk)", "system")
PROVIDER = Actor("(single sign-on)", "sso")

actor: ContextVar[Actor] = ContextVar("actor", default=SYSTEM)


@contextmanager
def acting_as(who: Actor) -> Iterator[None]:
    """Has the audit log attribute all changes within the block to this actor."""
    token = actor.set(who)
    try:
        yield
    finally:
        actor.reset(token)
