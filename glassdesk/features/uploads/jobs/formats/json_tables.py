"""Reads the lists of objects in JSON, or in JSON Lines, as tables."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.formats.values import cell_of
from glassdesk.features.uploads.jobs.tables.grid import MAX_COLUMNS, MAX_TABLES, Grid, too_wide

Record = dict[str, Any]


def read_grids(text: str) -> list[Grid]:
    """Returns a grid for each list of objects. With none or too many, it returns none, and the file is a document."""
    try:
        lists = list(islice(_find_lists(_parse(text), ""), MAX_TABLES + 1))
        if len(lists) > MAX_TABLES:
            return []
        grids = []
        for key, records in lists:
            name = key if len(lists) > 1 else ""
            grids.append(_grid_of(name, [dict(_flatten(record)) for record in records]))
        return grids
    except ValueError as error:
        raise Invalid(_("It is not valid JSON (%(cause)s).", cause=error)) from None
    except RecursionError:
        raise TooLarge(_("Its JSON is nested too deeply.")) from None


def _parse(text: str) -> Any:
    """Parses the text as one value or, if more follows the first, as a value on each line."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [json.loads(line) for line in text.split("\n") if line.strip()]


def _find_lists(value: Any, key: str) -> Iterator[tuple[str, list[Record]]]:
    """Yields each list of objects, with the key that it stands under."""
    if isinstance(value, list) and any(value) and all(isinstance(each, dict) for each in value):
        yield key, value
    elif isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _find_lists(inner, inner_key)


def _flatten(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields a record's fields. Those of a nested object are named by their path, as in "address city"."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key} ")
        else:
            yield prefix + key, value


def _grid_of(name: str, records: list[Record]) -> Grid:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > MAX_COLUMNS:
        raise too_wide()
    rows = ((number, [cell_of(record.get(key)) for key in keys]) for number, record in enumerate(records, 1))
    return Grid(name, rows, header=keys)
