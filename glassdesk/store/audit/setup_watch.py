"""Makes an audit entry for whatever a transaction changes in the set-up, so that no query has to think of it.

Before the first statement that could change a subject, the subject is read. Before the commit it is read again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from sqlalchemy import Connection, Engine, Table, event
from sqlmodel import Session

from glassdesk.store.audit import chain
from glassdesk.store.audit.setup_secrets import HIDDEN
from glassdesk.store.audit.setup_subjects import SUBJECTS, Item, Items, Subject
from glassdesk.store.db.transactions import UNRECORDED, lock

CHANGED = "<changed secret>"

_watched: ContextVar[tuple[Session, dict[Subject, Items]] | None] = ContextVar("watched", default=None)


def watch(engine: Engine) -> None:
    event.listen(engine, "before_execute", _read_before_change)


@contextmanager
def recording(session: Session) -> Iterator[None]:
    """Records what a query changes in the set-up. It must enclose the query, inside its transaction."""
    earlier: dict[Subject, Items] = {}
    token = _watched.set((session, earlier))
    try:
        yield
        session.flush()
    finally:
        _watched.reset(token)
    for subject in SUBJECTS:
        if subject in earlier:
            _record_changes(session, subject, earlier[subject])


@contextmanager
def paused() -> Iterator[None]:
    """Stops recording, so that a restore can replace all tables, the log among them. A restore has its own entry."""
    token = _watched.set(None)
    try:
        yield
    finally:
        _watched.reset(token)


def _read_before_change(_connection: Connection, statement: Any, _many: Any, _values: Any, options: Any) -> None:
    watched = _watched.get()
    if watched is None or not getattr(statement, "is_dml", False) or UNRECORDED in options:
        return
    session, earlier = watched
    for subject in _subjects_within_reach(statement.table, statement.is_delete):
        if subject not in earlier:
            # Without the lock, what another transaction changes meanwhile would be taken for this one's change.
            lock(session, "policy")
            earlier[subject] = subject.read(session)


@cache
def _subjects_within_reach(table: Table, is_delete: bool) -> list[Subject]:
    """Lists the subjects that a statement on this table can change. A delete also reaches rows by cascade."""
    names = {table.name}
    if is_delete:
        for other in table.metadata.sorted_tables:  # each comes after those that it points at
            if any(key.column.table.name in names for key in other.foreign_keys):
                names.add(other.name)
    return [subject for subject in SUBJECTS if subject.table.__tablename__ in names]


def _record_changes(session: Session, subject: Subject, earlier: Items) -> None:
    later = subject.read(session)
    for key, item in (earlier | later).items():
        old = earlier.get(key)
        new = later.get(key)
        action = _action_for(subject, old, new)
        if action is None:
            continue
        exact_before = old and subject.unseal(session, old.stored)
        exact_after = new and subject.unseal(session, new.stored)
        if exact_before == exact_after:  # sealing the same value again gives another text
            continue
        before = exact_before and subject.mask(session, exact_before)
        after = exact_after and subject.mask(session, exact_after)
        chain.check_key(session)
        noted_after = _note_secrets(before, after, exact_before, exact_after)
        chain.record(session, action, item.target, before, noted_after)


def _action_for(subject: Subject, old: Item | None, new: Item | None) -> str | None:
    if old == new:
        return None
    if old is None:
        return subject.actions.added
    if new is None:
        return subject.actions.removed
    return subject.actions.changed


def _note_secrets(before: Any, after: Any, exact_before: Any, exact_after: Any) -> Any:
    """Returns `after`, in which each secret that has changed behind the same mask says so."""
    versions = (before, after, exact_before, exact_after)
    if exact_before == exact_after:
        return after
    if all(isinstance(version, dict) for version in versions):
        return {name: _note_secrets(*(version.get(name) for version in versions)) for name in after}
    if all(isinstance(version, list) for version in versions):
        compared = [_note_secrets(*items) for items in zip(*versions, strict=False)]
        return compared + after[len(compared) :]
    if before != after:
        return after
    if isinstance(after, str) and HIDDEN in after:
        return after.replace(HIDDEN, CHANGED)
    return CHANGED
