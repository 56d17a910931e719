"""Copies a table for a query with its secrets masked, so that no alias, function or error message can show one."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

from glassdesk.core.i18n import _
from glassdesk.core.sql_quoting import quote_identifier
from glassdesk.text.masking.masker import Masker
from glassdesk.text.masking.masks import make_id
from glassdesk.text.masking.names import is_label, is_value
from glassdesk.toolbox.jobs.duckdb_engine import kind_of

# A whole number of fewer digits is no card.
_SHORTEST_CARD = 10**12
_PLACE = quote_identifier("place of the row in its source")


class TableMasker:
    """A table masker gives equal secrets of one source equal masks, so a query can count, group and join by them.

    Each source has masks of its own. Otherwise an uploaded list of guesses could be joined with a database's passwords.
    """

    def __init__(self, masker: Masker, key: str) -> None:
        self._masker = masker
        self._key = key
        self._masked_columns: list[str] = []

    def create_table(self, db: duckdb.DuckDBPyConnection, schema: str | None, name: str, source: str) -> None:
        """Stores the rows of the query `source`. The unmasked ones never reach the file, not even its statistics."""
        db.execute(f"CREATE OR REPLACE TEMP VIEW unmasked AS {source}")
        unmasked = db.sql("FROM temp.unmasked")
        make_source_id = partial(make_id, f"{self._key}/{schema}")
        labels = self._find_secret_labels(db, unmasked.columns)
        selected = [
            self._mask_column(db, column, kind_of(type), labels, make_source_id)
            for column, type in zip(unmasked.columns, unmasked.types, strict=True)
        ]

        table = quote_identifier(name)
        if schema:
            db.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_identifier(schema)}")
            table = f"{quote_identifier(schema)}.{table}"
        rows = "temp.unmasked AS source"
        columns = list(map(quote_identifier, unmasked.columns))
        if selected != columns:  # Looking masks up would shuffle the rows.
            rows = f"(SELECT *, row_number() OVER () AS {_PLACE} FROM temp.unmasked) AS source ORDER BY {_PLACE}"
        named = [f"{each} AS {column}" for each, column in zip(selected, columns, strict=True)]
        db.execute(f"CREATE TABLE {table} AS SELECT {', '.join(named)} FROM {rows}")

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

    def _mask_column(
        self,
        db: duckdb.DuckDBPyConnection,
        column: str,
        kind: str,
        labels: dict[str, list[str]],
        make_source_id: Callable[[str], str],
    ) -> str:
        """Returns the expression that selects a column with its secrets masked."""
        expression = quote_identifier(column)
        text = f"source.{quote_identifier(column)}::TEXT"
        masks = self._masker.mask_cells(column, self._find_cells_to_check(db, column, kind), make_source_id)
        if masks:
            expression = self._look_up(db, column, masks, text, text)
        if not is_value(column):
            return expression
        for label_column, secret_labels in labels.items():
            masks = self._mask_by_labels(db, column, label_column, secret_labels, make_source_id)
            if masks:
                key = f"source.{quote_identifier(label_column)}::TEXT || '=' || {text}"
                expression = self._look_up(db, column, masks, key, f"{expression}::TEXT")
        return expression

    def _find_cells_to_check(self, db: duckdb.DuckDBPyConnection, column: str, kind: str) -> list[str]:
        """Returns a column's distinct values as text, without those that DuckDB can tell to be no secret."""
        rules = self._masker.rules
        cell = quote_identifier(column)
        is_named = rules.names.secrecy(column) != "plain"
        parameters = []
        if kind == "boolean":
            return []
        if is_named or rules.patterns:
            condition = f"{cell} IS NOT NULL"
        elif kind == "text":
            condition = f"regexp_matches({cell}::TEXT, ?)"
            parameters = [rules.hint.pattern]
        elif kind in ("integer", "number"):
            condition = f"{cell} >= {_SHORTEST_CARD}"
        else:
            return []
        found = db.execute(f"SELECT DISTINCT {cell}::TEXT FROM temp.unmasked WHERE {condition}", parameters)
        return [value for (value,) in found.fetchall()]

    def _find_secret_labels(self, db: duckdb.DuckDBPyConnection, columns: list[str]) -> dict[str, list[str]]:
        """Returns the names of secrets in each column of names, if this is a table of settings."""
        if not any(map(is_value, columns)):
            return {}
        names = self._masker.rules.names
        labels = {}
        for column in filter(is_label, columns):
            labels[column] = list(filter(names.may_hold_secret, self._find_cells_to_check(db, column, "text")))
        return labels

    def _mask_by_labels(
        self,
        db: duckdb.DuckDBPyConnection,
        column: str,
        label_column: str,
        labels: list[str],
        make_source_id: Callable[[str], str],
    ) -> dict[str, str]:
        """Returns the masks of the values that these labels name, by `label=value`."""
        label = f"{quote_identifier(label_column)}::TEXT"
        value = f"{quote_identifier(column)}::TEXT"
        query = f"SELECT {label}, list(DISTINCT {value}) FROM temp.unmasked WHERE {label} IN (SELECT unnest(?::TEXT[]))"
        masks = {}
        for name, cells in db.execute(f"{query} AND {value} IS NOT NULL GROUP BY 1", [labels]).fetchall():
            for cell, masked in self._masker.mask_cells(name, cells, make_source_id).items():
                masks[f"{name}={cell}"] = masked
        return masks

    def _look_up(self, db: duckdb.DuckDBPyConnection, column: str, masks: dict[str, str], key: str, other: str) -> str:
        """Returns the expression that gives a row's mask by its `key`, or else `other`."""
        self._masked_columns.append(column)
        table = f"masks_{len(self._masked_columns)}"
        with Path("masks.json").open("w") as file:
            file.writelines(json.dumps({"cell": cell, "masked": masked}) + "\n" for cell, masked in masks.items())
        pairs = "read_json('masks.json', format = 'newline_delimited', columns = {cell: 'TEXT', masked: 'TEXT'})"
        db.execute(f"CREATE TEMP TABLE {table} AS FROM {pairs}")
        return f"coalesce((SELECT masked FROM temp.{table} WHERE cell = {key}), {other})"
