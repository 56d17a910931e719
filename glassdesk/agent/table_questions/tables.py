"""Describes the tables that a question may be about, and looks up what their columns hold."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from glassdesk.core.sql_quoting import quote_identifier, quote_literal
from glassdesk.core.uploads import as_identifier, find_unused_name
from glassdesk.inference.lexical import terms_of

Kind = Literal["text", "number", "date", "yes/no"]

# A CPU reads slowly, so the model is shown no more than this.
MAX_TABLES = 3
MAX_COLUMNS = 40
MAX_SHOWN_VALUES = 8
MAX_VALUE_LENGTH = 60
MAX_NAMED_VALUES = 10

_COLUMN = re.compile(r'(?:^|, )(?:"(?P<quoted>(?:[^"]|"")*)"|(?P<plain>[^ ]+)) (?P<type>\w+)')
_KINDS: list[tuple[str, Kind]] = [
    ("INTERVAL", "text"),
    ("DATE|TIMESTAMP", "date"),
    ("BOOL", "yes/no"),
    ("INT|NUMBER|DECIMAL|NUMERIC|DOUBLE|FLOAT|REAL", "number"),
]


@dataclass
class Column:
    name: str
    alias: str  # what the model calls it, which needs no quotes
    type: str
    # The rest is filled in from the table's profile.
    distinct: int = 0
    has_empty_cells: bool = False
    low: str = ""
    high: str = ""
    common: list[str] = field(default_factory=list)  # its most common values
    named: list[str] = field(default_factory=list)  # those of its values whose letters stand in the question

    @property
    def kind(self) -> Kind:
        return next((kind for types, kind in _KINDS if re.search(types, self.type, re.IGNORECASE)), "text")

    @property
    def shown(self) -> list[str]:
        """Returns all its values if they are few, or else one as an example."""
        return self.common if self.distinct <= MAX_SHOWN_VALUES else self.common[:1]

    def __str__(self) -> str:
        values = ", ".join(f"'{as_plain(value)}'" for value in self.shown)
        if not values:
            return f"{self.alias} ({self.kind})"
        if self.distinct > MAX_SHOWN_VALUES:
            return f"{self.alias} (text, such as {values})"
        return f"{self.alias} ({values})"


@dataclass
class Table:
    name: str  # as SQL takes it
    alias: str
    columns: list[Column]

    def of_kind(self, kind: Kind) -> list[Column]:
        return [column for column in self.columns if column.kind == kind]

    def __str__(self) -> str:
        return f"Table {self.alias}: {', '.join(map(str, self.columns))}"


def tables_in(result: str | None) -> list[dict[str, Any]]:
    """Returns the tables that a result describes: that of opening a file, correcting a table, or listing them."""
    with suppress(ValueError, AttributeError):
        facts = json.loads(result or "")
        return [table for table in facts.get("tables", [facts]) if table.get("table") and table.get("columns")]
    return []


def choose_tables(described: Iterable[dict[str, Any]], question: str) -> list[Table]:
    """Returns the tables that share most words with the question. They are described with the latest first."""
    latest: dict[str, dict[str, Any]] = {}
    for table in described:
        latest.setdefault(table["table"], table)
    words = set(terms_of(question))
    ranked = sorted(latest, key=lambda name: -len(words.intersection(terms_of(f"{name} {latest[name]['columns']}"))))
    tables: dict[str, Table] = {}
    for name in sorted(ranked[:MAX_TABLES]):
        alias = find_unused_name(as_identifier(name), tables, "{}_{}")
        tables[alias] = Table(name, alias, _read_columns(latest[name]["columns"], words))
    return list(tables.values())


def _read_columns(listed: str, words: set[str]) -> list[Column]:
    """Reads a list such as "day DATE, fee BIGINT". Of a wide table, it keeps those that share a word, and the first."""
    columns: dict[str, Column] = {}
    for match in _COLUMN.finditer(listed):
        name = match["plain"] or match["quoted"].replace('""', '"')
        alias = find_unused_name(as_identifier(name) or "column", columns, "{}_{}")
        columns[alias] = Column(name, alias, match["type"])
    kept = sorted(columns, key=lambda alias: words.isdisjoint(terms_of(alias)))[:MAX_COLUMNS]
    return [column for alias, column in columns.items() if alias in kept]


def write_profile_query(table: Table, question: str) -> str:
    """Returns a query with a row for each column: its range, its common values, and those that the question names."""
    casts = {"date": "::DATE", "text": "::TEXT"}
    parts = []
    for place, column in enumerate(table.columns):
        cell = quote_identifier(column.name) + casts.get(column.kind, "")
        counted = f"SELECT {cell} AS cell, count(*) AS n FROM {table.name}"
        if column.kind == "text":
            is_usable = f"length(cell) BETWEEN 1 AND {MAX_VALUE_LENGTH} AND NOT contains(cell, '•••')"
            is_named = f"{is_usable} AND contains((FROM question), lower(cell))"
            common = f"(list(cell ORDER BY n DESC, cell) FILTER ({is_usable}))[:{MAX_SHOWN_VALUES}]"
            named = f"(list(cell ORDER BY length(cell) DESC, cell) FILTER ({is_named}))[:{MAX_NAMED_VALUES}]"
            facts = f"NULL::TEXT AS low, NULL::TEXT AS high, {common} AS common, {named} AS named"
        else:
            facts = "min(cell)::TEXT AS low, max(cell)::TEXT AS high, NULL::TEXT[] AS common, NULL::TEXT[] AS named"
        counts = "count(cell) AS different, count(*) > count(cell) AS has_empty_cells"
        parts.append(f"SELECT {place} AS place, {counts}, {facts} FROM ({counted} GROUP BY 1)")
    return f"WITH question AS (SELECT lower({quote_literal(question)})) " + " UNION ALL ".join(parts)


def add_profile(table: Table, rows: Sequence[dict[str, Any]]) -> None:
    for row in rows:
        column = table.columns[row["place"]]
        column.distinct = row["different"]
        column.has_empty_cells = row["has_empty_cells"]
        column.low = row["low"] or ""
        column.high = row["high"] or ""
        column.common = row["common"] or []
        column.named = row["named"] or []


def write_search_query(table: Table, column: Column, words: str) -> str:
    """Returns a query for the values of a column that have these words in them."""
    cell = f"{quote_identifier(column.name)}::TEXT"
    test = f"contains(lower({cell}), lower({quote_literal(words)}))"
    return f"SELECT DISTINCT {cell} AS cell FROM {table.name} WHERE {test} ORDER BY length(cell), 1 LIMIT 20"


def as_plain(value: str) -> str:
    """Returns a value as the model reads and writes it: on one line, and with nothing that would need escaping."""
    return " ".join(re.sub(r"""["\\\x00-\x1f]""", " ", value.replace("'", "’")).split())
