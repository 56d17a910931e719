"""A table's cells as text in DuckDB, and what can be asked of one column of them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from glassdesk.features.uploads.jobs.tables.grid import NUMBER, Row

# A column with more shapes is text.
MAX_SHAPES = 500
NOTHING = re.compile(r"(?i)n/?a|n\.a\.|nan|null|none|-?inf(?:inity)?|[-–—?]+|#[A-Z/09]+[!?]?")


@dataclass(frozen=True)
class Shape:
    """What values have in common once each digit is a 9, but for a zero that stands first."""

    text: str
    count: int
    row: int  # the first that has it
    example: str

    @property
    def place(self) -> dict[str, object]:
        return {"value": '"' + self.example.lstrip(NUMBER)[:40] + '"', "row": self.row}


@dataclass
class Cells:
    db: duckdb.DuckDBPyConnection
    name: str
    cell: str  # the column's name in SQL

    @cached_property
    def values(self) -> list[Shape]:
        return [shape for shape in self._shapes if not NOTHING.fullmatch(shape.text)]

    @cached_property
    def blanks(self) -> list[Shape]:
        """Such as n/a and #DIV/0!"""
        return [shape for shape in self._shapes if NOTHING.fullmatch(shape.text)]

    @property
    def has_value(self) -> str:
        blanks = ", ".join("'" + shape.example + "'" for shape in self.blanks)
        return f"{self.cell} NOT IN ({blanks})" if blanks else f"{self.cell} IS NOT NULL"

    def first_failing(self, conversion: str) -> Shape | None:
        found = self.rows(
            f"SELECT line, {self.cell} FROM cells WHERE {self.has_value} AND ({conversion}) IS NULL LIMIT 1"
        )
        return Shape("", 1, *found[0]) if found else None

    def rows(self, sql: str) -> list[Any]:
        return self.db.execute(sql).fetchall()

    @cached_property
    def _shapes(self) -> list[Shape]:
        """None if its first values are plainly words or codes, which saves going through all."""
        cell = self.cell
        sample = f"SELECT {cell} FROM cells WHERE {cell} IS NOT NULL LIMIT 2000"
        is_word = rf"regexp_matches(lower({cell}), '^(\pL+[-_]\d+|\pL[\pL ]{{4,}})$')"
        if (self.rows(f"SELECT avg({is_word}::INT) FROM ({sample})")[0][0] or 0) > 0.9:
            return []
        nines = f"translate({cell}[:40], '012345678', '999999999')"
        shape = f"CASE WHEN {cell} LIKE '0%' THEN '0' || {nines}[2:] ELSE {nines} END"
        values = f"SELECT {cell}, count(*) AS n, min(line) AS line FROM cells WHERE {cell} IS NOT NULL GROUP BY 1"
        shapes = f"SELECT {shape}, sum(n), min(line), arg_min({cell}, line) FROM ({values}) GROUP BY 1 ORDER BY 3"
        found = [Shape(*row) for row in self.rows(f"{shapes} LIMIT {MAX_SHAPES + 1}")]
        return found if len(found) <= MAX_SHAPES else []


def load(db: duckdb.DuckDBPyConnection, width: int, rows: Iterable[Row]) -> list[str]:
    """Makes the table `cells`, and gives its columns' names in SQL."""
    with Path("cells.csv").open("w", encoding="utf-8", newline="") as file:
        # Three times as fast as csv.writer. No cell holds a NUL.
        joined = ((number, "\0".join(cells).replace('"', '""').replace("\0", '","')) for number, cells in rows)
        file.writelines(f'{number},"{line}"\r\n' for number, line in joined)
    cells = [f"c{place}" for place in range(width)]
    columns = {"line": "INTEGER"} | dict.fromkeys(cells, "VARCHAR")
    options = """auto_detect = false, header = false, quote = '"', escape = '"', max_line_size = 4000000"""
    options += r", new_line = '\r\n'"  # or the first line break is taken for it, even one within a cell
    trimmed = ", ".join(f"nullif({_trimmed(cell)}, '') AS {cell}" for cell in cells)
    db.execute(
        f"CREATE TABLE cells AS SELECT line, {trimmed} FROM read_csv('cells.csv', columns = {columns}, {options})"
    )
    return cells


def _trimmed(cell: str) -> str:
    """Looking at its ends first is ten times as fast as trimming every cell."""
    return rf"CASE WHEN {cell} < '!' OR {cell}[-1] < '!' THEN trim({cell}, E' \t\r\n') ELSE {cell} END"


def columns_of(db: duckdb.DuckDBPyConnection, names: list[str], cells: list[str]) -> tuple[int, list[Cells]]:
    """How many rows there are, and the columns that have a name or a value."""
    count, *filled = db.sql("SELECT count(COLUMNS(*)) FROM cells").fetchall()[0]
    found = [Cells(db, name, cell) for name, cell in zip(names, cells, strict=True)]
    kept = [
        each for each, some in zip(found, filled, strict=True) if some or not re.fullmatch(r"column_\d+", each.name)
    ]
    return count, kept or found


def among(lines: Collection[int]) -> str:
    """Gives the SQL condition for these lines. Many are read far faster from one text than from a list of values."""
    return f"line IN (SELECT unnest('[{','.join(map(str, lines))}]'::INTEGER[]))"
