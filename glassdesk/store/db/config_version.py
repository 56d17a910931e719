"""Lets a process remember what admins have set, at the price of one small read each time that it is used.

Any transaction that changes one of these tables also changes the edition. So a change holds at once, in every
process, and no query has to think of it.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache
from sqlalchemy import Connection, Engine, event
from sqlmodel import Session, select, update

from glassdesk.store.db.transactions import glancing
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.runs import EditionRow

T = TypeVar("T")

TABLES = {"left_out", "pins", "preferences", "rules", "servers", "tool_settings", "users"}
# An execution option, for a statement that changes nothing which is remembered.
SAME_EDITION = "same_edition"

_CURRENT = select(EditionRow.name)


class Memo:
    def __init__(self) -> None:
        self.edition = ""
        self.kept: LRUCache[Hashable, Any] = LRUCache(10_000)
        self.lock = threading.Lock()


@glancing
def current(session: Session) -> str:
    return str(session.connection().scalar(_CURRENT))


def remembered(session: Session, key: Hashable, read: Callable[[], T]) -> T:
    """The result is shared, so it must not be changed."""
    memo: Memo = session.info["memo"]
    if (edition := session.info.get("edition")) is None:
        edition = session.info["edition"] = current(session)
    with memo.lock:
        if memo.edition != edition:
            memo.edition, memo.kept = edition, LRUCache(memo.kept.maxsize)
        kept = memo.kept
        value: T | None = kept.get(key)
    if value is None:
        value = read()
        with memo.lock:
            kept[key] = value
    return value


def watch(engine: Engine) -> None:
    event.listen(engine, "after_cursor_execute", _note_change)


def before_commit(session: Session) -> None:
    session.flush()
    if session.connection().info.pop("is_outdated", False):
        session.exec(update(EditionRow).values(name=new_id()))


def _note_change(connection: Connection, _cursor: Any, _sql: str, _values: Any, context: Any, _many: bool) -> None:
    is_change = context.compiled and context.compiled.statement.is_dml
    if is_change and context.compiled.statement.table.name in TABLES and SAME_EDITION not in context.execution_options:
        connection.info["is_outdated"] = True
