"""A standing approval: what a schedule's owner has allowed it to do unasked."""

from typing import Any

from pydantic import BaseModel

from glassdesk.core.tools import Arguments, in_words

_RECIPIENTS = {"cc", "bcc", "recipient", "recipients", "attendees", "channel", "webhook", "url"}
_ADDRESSES = {"email", "emails", "address", "addresses", "phone"}


def names_recipients(name: str, value: Any = None) -> bool:
    """Tells whether an argument, or a field at any depth of its value, says who gets something. It is always pinned."""
    words = in_words(name).lower().split() or [""]
    if words[0] == "to" or words[-2:] in (["send", "to"], ["reply", "to"], ["forward", "to"]):
        return words[-1] not in ("date", "time")
    return words[-1] in _ADDRESSES or not _RECIPIENTS.isdisjoint(words) or _holds_recipients(value)


def _holds_recipients(value: Any) -> bool:
    if isinstance(value, dict):
        return any(names_recipients(name, inner) for name, inner in value.items())
    return isinstance(value, list) and any(map(_holds_recipients, value))


class Scope(BaseModel, frozen=True):
    server: str
    tool: str
    pinned: Arguments
    varying: list[str]  # the other arguments that a call may have

    def covers(self, server: str, tool: str, arguments: Arguments) -> bool:
        free = [name for name in self.varying if not names_recipients(name, arguments.get(name))]
        given = {name: value for name, value in arguments.items() if name not in free}
        return (server, tool, given) == (self.server, self.tool, self.pinned)


class StandingGrant(Scope, frozen=True):
    # It lapses when either differs.
    tool_version: str
    work_digest: str
