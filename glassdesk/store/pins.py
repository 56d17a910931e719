"""Stores each tool's pin: its definition as it was first seen, or as an admin last accepted it."""

import hashlib
from collections.abc import Sequence

from sqlmodel import Session, col, delete, select

from glassdesk.core.identity_cache import cache_by_identity
from glassdesk.core.tools import Tool
from glassdesk.store.db.transactions import lock
from glassdesk.store.tables.gate import PinRow, ServerRow


@cache_by_identity
def digest_of(tool: Tool) -> str:
    return hashlib.sha256(tool.definition.encode()).hexdigest()


def version_of(tool: Tool) -> str:
    """Returns the version of a tool that routines and standing approvals are tied to.

    It is empty for a built-in tool. That changes only with Glassdesk, which keeps what users have saved working.
    """
    if not tool.definition:
        return ""
    return digest_of(tool)


def pin_new(session: Session, tools: Sequence[Tool]) -> None:
    """Pins those of the tools that have no pin yet. The first version to be seen wins."""
    names = {tool.server for tool in tools}
    lock(session, "policy")
    servers = set(session.exec(select(ServerRow.name).where(col(ServerRow.name).in_(names))))
    pins = select(PinRow.server, PinRow.tool).where(col(PinRow.server).in_(names))
    pinned = {tuple(key) for key in session.exec(pins)}
    for tool in tools:
        if tool.server in servers and (tool.server, tool.name) not in pinned:
            pinned.add((tool.server, tool.name))
            session.add(_as_pin(tool))


def list_definitions(session: Session, server: str, tool: str) -> list[str]:
    return list(session.exec(select(PinRow.definition).where(PinRow.server == server, PinRow.tool == tool)))


def accept(session: Session, tool: Tool, still_shown: Sequence[Tool]) -> None:
    """Pins this version of a tool.

    A version that nobody is shown any more loses its pin, so that a server cannot go back to it unseen.
    """
    own = (col(PinRow.server) == tool.server, col(PinRow.tool) == tool.name)
    session.exec(delete(PinRow).where(*own, col(PinRow.digest).not_in(list(map(digest_of, still_shown)))))
    session.merge(_as_pin(tool))


def _as_pin(tool: Tool) -> PinRow:
    return PinRow(server=tool.server, tool=tool.name, digest=digest_of(tool), definition=tool.definition)
