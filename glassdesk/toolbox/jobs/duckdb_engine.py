"""Sets DuckDB up in the same way for every job."""

from typing import Any

import duckdb

_SETTINGS: dict[str, Any] = {
    "memory_limit": "1500MB",
    "threads": 2,
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_KINDS = {"varchar": "text", "date": "date", "boolean": "boolean"}


def connect(path: str = ":memory:", read_only: bool = False) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(path, read_only, {**_SETTINGS})
    db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return db


def kind_of(column_type: Any) -> str:
    """Returns the kind of column that a DuckDB type makes: integer, number, timestamp, date, boolean or text."""
    if column_type.id.endswith(("int", "integer")):
        return "integer"
    if column_type.id.startswith("timestamp"):
        return "timestamp"
    if column_type.id in ("decimal", "double", "float"):
        return "number"
    return _KINDS.get(column_type.id, "text")
