"""Copies all rows from one database to another, of either kind. Both must be at this version."""

from sqlalchemy import Connection, Engine, Table, func, insert, select

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.store.db.engines import for_reading
from glassdesk.store.db.schema import SCHEMA
from glassdesk.store.db.transactions import allow_stalls

BATCH = 500
# These tables mean nothing outside their own database.
_LOCAL = ("edition", "replicas")
# A server that has only been started has no row in these. Its audit log has entries, but tallies no call.
_SIGNS_OF_USE = ("threads", "tallies", "files", "collections", "memories", "routines", "schedules", "replicas")


def copy_rows(source: Engine, new: Connection) -> None:
    """Copies the rows of one moment, within the transaction of `new`."""
    tables = [table for table in SCHEMA.sorted_tables if table.name not in _LOCAL]
    with for_reading(source).begin() as old:
        allow_stalls(old)
        allow_stalls(new)
        _check_unused(new)
        for table in reversed(tables):
            new.execute(table.delete())
        for table in tables:
            _copy_table(table, old, new)


def _copy_table(table: Table, old: Connection, new: Connection) -> None:
    size = 1 if "content" in table.columns else BATCH  # a file has up to 50 MB
    for rows in old.execute(select(table).execution_options(yield_per=size)).mappings().partitions():
        new.execute(insert(table), list(map(dict, rows)))
    serial = table.autoincrement_column
    if new.dialect.name == "postgresql" and serial is not None:
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        new.execute(select(func.setval(sequence, func.max(serial))))


def _check_unused(connection: Connection) -> None:
    def count(name: str) -> int:
        return connection.scalar(select(func.count()).select_from(SCHEMA.tables[name])) or 0

    if any(map(count, _SIGNS_OF_USE)) or count("users") > 1:
        raise Conflict(_("This database is in use, so nothing was restored: restore into a new one."))
