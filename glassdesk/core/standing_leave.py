"""A standing approval: what a schedule's owner has allowed it to do unasked."""

from pydantic import BaseModel

from glassdesk.core.tools import Arguments

# These say who gets something, and are always pinned.
RECIPIENTS = ("to", "cc", "bcc", "recipient", "recipients")


class Scope(BaseModel, frozen=True):
    server: str
    tool: str
    pinned: Arguments
    varying: list[str]  # the other arguments that a call may have

    def covers(self, server: str, tool: str, arguments: Arguments) -> bool:
        given = {name: value for name, value in arguments.items() if name not in self.varying}
        return (server, tool, given) == (self.server, self.tool, self.pinned)


class StandingLeave(Scope, frozen=True):
    # It lapses when either differs.
    tool_version: str
    work_digest: str
