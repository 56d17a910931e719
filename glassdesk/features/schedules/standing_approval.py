"""Defines a standing approval, which says what a schedule's owner has allowed it to do unasked."""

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
    """A scope says which calls a standing approval covers."""

    server: str
    tool: str
    pinned: Arguments  # A call must have exactly these values.
    varying: list[str]  # A call may also have these arguments, with any value.

    def covers(self, server: str, tool: str, arguments: Arguments) -> bool:
        free = [name for name in self.varying if not names_recipients(name, arguments.get(name))]
        others = {name: value for name, value in arguments.items() if name not in free}
        return server == self.server and tool == self.tool and others == self.pinned


class StandingGrant(Scope, frozen=True):
    """This is a standing approval as it is stored, so its fields must stay as they are."""

    tool_version: str
    work_digest: str

    def was_given_for(self, tool_version: str, work_digest: str | None) -> bool:
        """Tells whether the tool and the work are still those that were approved. If not, the approval has lapsed."""
        return tool_version == self.tool_version and work_digest == self.work_digest
