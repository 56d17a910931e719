"""Stores the channels of groups."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from glassdesk.core.errors import Conflict, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.users import is_in_group
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.base import now
from glassdesk.store.tables.notices import ChannelRow, DeliveryRow

MAX_FOR_A_GROUP = 20


@reading
def list_all(session: Session) -> list[ChannelRow]:
    return list(session.exec(select(ChannelRow).order_by(ChannelRow.group, ChannelRow.label)))


def list_of_groups(session: Session, groups: Sequence[str]) -> list[ChannelRow]:
    return [channel for channel in list_all(session) if is_in_group(channel.group, groups)]


@reading
def get(session: Session, channel_id: str) -> ChannelRow:
    channel = session.get(ChannelRow, channel_id)
    if channel is None:
        raise NotFound(_("This address has been removed."))
    return channel


def add(session: Session, channel: ChannelRow) -> None:
    lock(session, "channels")
    others = list_of_groups(session, [channel.group])
    if any(other.label == channel.label for other in others):
        raise Conflict(_("This group has that address already."))
    if len(others) >= MAX_FOR_A_GROUP:
        raise TooLarge(_("A group can have %(n)d addresses: remove one first.", n=MAX_FOR_A_GROUP))
    _add_with_backlog(session, channel, others)


def replace(session: Session, group: str, wanted: Sequence[ChannelRow]) -> None:
    """Gives a group exactly these channels. One that it has already keeps its row, and so what waits for it."""
    lock(session, "channels")
    before = list_of_groups(session, [group])
    unwanted = {channel.label: channel for channel in before}
    for channel in wanted:
        kept = unwanted.pop(channel.label, None)
        if kept:
            kept.shows_values = channel.shows_values
        else:
            _add_with_backlog(session, channel, before)
    for channel in unwanted.values():
        session.delete(channel)


def remove(session: Session, channel_id: str) -> None:
    session.delete(get(session, channel_id))


def _add_with_backlog(session: Session, channel: ChannelRow, others: Sequence[ChannelRow]) -> None:
    """Adds a channel with what the group's other channels have failed to take, since it may be their correction."""
    session.add(channel)
    session.flush()
    failing = select(DeliveryRow).where(
        col(DeliveryRow.channel_id).in_([other.id for other in others]),
        col(DeliveryRow.failure).is_not(None),
        col(DeliveryRow.due_at).is_not(None),
    )
    for kind, approval_ids in {(each.kind, tuple(each.approval_ids)) for each in session.exec(failing)}:
        session.add(DeliveryRow(kind=kind, approval_ids=list(approval_ids), channel_id=channel.id, due_at=now()))
