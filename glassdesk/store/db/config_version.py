"""Lets a process remember what admins have set, at the price of one small read each time that it is used.

Any transaction that changes one of these tables also changes the config version. So a change holds at once, in every
process, and no query has to think of it.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache
from sqlalchemy import Connection, Engine, event
from sqlmodel import Session, select, update

from glassdesk.store.db.transactions import connection_of, glancing, is_shared
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.runs import ConfigVersionRow

T = TypeVar("T")

TABLES = {
    "collections",
    "group_budgets",
    "left_out",
    "offered_models",
    "pins",
    "preferences",
    "rules",
    "servers",
    "tool_settings",
    "users",
    "workflow_grants",
}
# This execution option marks a statement that changes nothing which is remembered.
SAME_CONFIG_VERSION = "same_config_version"

_CURRENT = select(ConfigVersionRow.name)
_CURRENT_IN_SQL = str(_CURRENT)


class ConfigCache:
    def __init__(self) -> None:
        self.version = ""
        self.values: LRUCache[Hashable, Any] = LRUCache(10_000)
        self.lock = threading.Lock()


@glancing
def read_current(session: Session) -> str:
    connection = connection_of(session)
    if is_shared(session):
        return str(connection.scalar(_CURRENT))
    # Every call reads this several times on the event loop, and the driver alone takes a tenth of the time.
    return str(connection.connection.cursor().execute(_CURRENT_IN_SQL).fetchall()[0][0])


def remember(session: Session, key: Hashable, read: Callable[[], T]) -> T:
    """Returns what `read` gives, and calls it only once for each key and config version.

    The result is shared, so it must not be changed.
    """
    cache: ConfigCache = session.info["config_cache"]
    version = session.info.get("config_version")
    if version is None:
        version = read_current(session)
        session.info["config_version"] = version
    with cache.lock:
        if cache.version != version:
            cache.version = version
            cache.values = LRUCache(cache.values.maxsize)
        values = cache.values
        value: T | None = values.get(key)
    if value is None:
        value = read()
        with cache.lock:
            values[key] = value
    return value


def forget(session: Session) -> None:
    """Makes the session read the config version again when it next needs it."""
    session.info.pop("config_version", None)


def watch(engine: Engine) -> None:
    event.listen(engine, "after_cursor_execute", _note_change)


def before_commit(session: Session) -> None:
    """Changes the config version if the transaction has changed one of the tables."""
    session.flush()
    if connection_of(session).info.pop("is_outdated", False):
        session.exec(update(ConfigVersionRow).values(name=new_id()))


def _note_change(connection: Connection, _cursor: Any, _sql: str, _values: Any, context: Any, _many: bool) -> None:
    if not context.compiled or not context.compiled.statement.is_dml:
        return
    if context.compiled.statement.table.name in TABLES and SAME_CONFIG_VERSION not in context.execution_options:
        connection.info["is_outdated"] = True
