"""Copies a table for a query with its secrets masked, so that no alias, function or error message can show one."""

import json
import re
from functools import partial
from pathlib import Path

import duckdb

from glassdesk.core.i18n import _
from glassdesk.core.masking.masker import Masker
from glassdesk.core.masking.masks import make_id
from glassdesk.toolbox.jobs.engine import kind_of, quoted

# A whole number of fewer digits is no card.
_SHORTEST_CARD = 10**12
_PLACE = quoted("place of the row in its source")


class TableMasker:
    """Equal secrets of one source get equal masks, so a query can still count, group and join by them.

    Each source has masks of its own, or an uploaded list of guesses could be joined with a database's passwords.
    """

    def __init__(self, masker: Masker, key: str) -> None:
        self._masker, self._key = masker, key
        self._masked_columns: list[str] = []

    def create_table(self, db: duckdb.DuckDBPyConnection, schema: str | None, name: str, source: str) -> None:
        """Stores the rows of the query `source`. The unmasked ones never reach the file, not even its statistics."""
        db.execute(f"CREATE OR REPLACE TEMP VIEW unmasked AS {source}")
        unmasked = db.sql("FROM temp.unmasked")
        selected = []
        for place, (column, type) in enumerate(zip(unmasked.columns, unmasked.types, strict=True)):
            cells = self._cells_to_check(db, column, kind_of(type))
            masks = self._masker.mask_cells(column, cells, partial(make_id, f"{self._key}/{schema}"))
            selected.append(self._select_masked(db, place, column, masks) if masks else quoted(column))

        table = quoted(name)
        if schema:
            db.execute(f"CREATE SCHEMA IF NOT EXISTS {quoted(schema)}")
            table = f"{quoted(schema)}.{table}"
        rows = "temp.unmasked AS source"
        if selected != [quoted(column) for column in unmasked.columns]:  # looking masks up would shuffle the rows
            rows = f"(SELECT *, row_number() OVER () AS {_PLACE} FROM temp.unmasked) AS source ORDER BY {_PLACE}"
        db.execute(f"CREATE TABLE {table} AS SELECT {', '.join(selected)} FROM {rows}")

    def note_on(self, sql: str) -> dict[str, str]:
        """Says which of the columns that the query names hold masks, since a filter on them may miss rows."""
        words = sql.lower()
        named = [name for name in self._masked_columns if re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", words)]
        if not named:
            return {}
        text = _(
            "The secrets in %(columns)s were masked before the query saw them. They can be counted and grouped, "
            "but not added up, sorted, searched, or matched with another database or an upload.",
            columns=", ".join(dict.fromkeys(named)),
        )
        return {"masked": text}

    def _cells_to_check(self, db: duckdb.DuckDBPyConnection, column: str, kind: str) -> list[str]:
        """Returns a column's distinct values as text, without those that DuckDB can tell to be no secret."""
        rules, cell = self._masker.rules, quoted(column)
        is_named = rules.names.secrecy(column) != "plain"
        parameters = []
        if kind == "boolean":
            return []
        if is_named or rules.patterns:
            condition = f"{cell} IS NOT NULL"
        elif kind == "text":
            condition, parameters = f"regexp_matches({cell}::TEXT, ?)", [rules.hint.pattern]
        elif kind in ("integer", "number"):
            condition = f"{cell} >= {_SHORTEST_CARD}"
        else:
            return []
        found = db.execute(f"SELECT DISTINCT {cell}::TEXT FROM temp.unmasked WHERE {condition}", parameters)
        return [value for (value,) in found.fetchall()]

    def _select_masked(self, db: duckdb.DuckDBPyConnection, place: int, column: str, masks: dict[str, str]) -> str:
        """Returns the expression for a column in which these cells change."""
        self._masked_columns.append(column)
        with Path("masks.json").open("w") as file:
            file.writelines(json.dumps({"cell": cell, "masked": masked}) + "\n" for cell, masked in masks.items())
        pairs = "read_json('masks.json', format = 'newline_delimited', columns = {cell: 'TEXT', masked: 'TEXT'})"
        db.execute(f"CREATE OR REPLACE TEMP TABLE masks_{place} AS FROM {pairs}")
        cell = f"source.{quoted(column)}::TEXT"
        return f"coalesce((SELECT masked FROM temp.masks_{place} WHERE cell = {cell}), {cell}) AS {quoted(column)}"
