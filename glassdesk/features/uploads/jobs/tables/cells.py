"""Loads a table's cells into DuckDB as text, and answers questions about one column of them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from glassdesk.features.uploads.jobs.tables.grid import NOTHING, NUMBER, Row

# A column with more shapes is text.
MAX_SHAPES = 500


@dataclass(frozen=True)
class Shape:
    """A shape is what values have in common once each digit is a 9, but for a zero that stands first."""

    text: str
    count: int
    row: int  # the first that has it
    example: str

    @property
    def place(self) -> dict[str, object]:
        """Returns the value and the row by which a note points at this shape."""
        return {"value": '"' + self.example.lstrip(NUMBER)[:40] + '"', "row": self.row}


@dataclass
class Cells:
    """These are the cells of one column."""

    db: duckdb.DuckDBPyConnection
    name: str
    cell: str  # the column's name in SQL

    @cached_property
    def values(self) -> list[Shape]:
        return [shape for shape in self._shapes if not NOTHING.fullmatch(shape.text)]

    @cached_property
    def blanks(self) -> list[Shape]:
        """Returns the shapes that stand for no value, such as n/a and #DIV/0!"""
        return [shape for shape in self._shapes if NOTHING.fullmatch(shape.text)]

    @property
    def has_value(self) -> str:
        """Returns the SQL condition that a cell is neither empty nor one of the blanks."""
        if not self.blanks:
            return f"{self.cell} IS NOT NULL"
        blanks = ", ".join(f"'{shape.example}'" for shape in self.blanks)
        return f"{self.cell} NOT IN ({blanks})"

    @property
    def shape(self) -> str:
        """Returns the SQL for a cell's shape."""
        nines = f"translate({self.cell}[:40], '012345678', '999999999')"
        return f"CASE WHEN {self.cell} LIKE '0%' THEN '0' || {nines}[2:] ELSE {nines} END"

    def find_first_failing(self, conversion: str) -> Shape | None:
        """Returns the first value for which an SQL expression gives NULL."""
        found = self.query(
            f"SELECT line, {self.cell} FROM cells WHERE {self.has_value} AND ({conversion}) IS NULL LIMIT 1"
        )
        if not found:
            return None
        line, value = found[0]
        return Shape(text="", count=1, row=line, example=value)

    def find_failing_lines(self, conversion: str) -> list[int]:
        """Returns the numbers of the rows that have a value, for which an SQL expression gives NULL."""
        return find_lines(self.db, f"{self.has_value} AND ({conversion}) IS NULL")

    def query(self, sql: str) -> list[Any]:
        return self.db.execute(sql).fetchall()

    @cached_property
    def _shapes(self) -> list[Shape]:
        """Returns the column's shapes, or none if it has too many.

        It also returns none if the first values are plainly words or codes, which saves going through all.
        """
        cell = self.cell
        sample = f"SELECT {cell} FROM cells WHERE {cell} IS NOT NULL LIMIT 2000"
        is_word = rf"regexp_matches(lower({cell}), '^(\pL+[-_]\d+|\pL[\pL ]{{4,}})$')"
        share_of_words = self.query(f"SELECT avg({is_word}::INT) FROM ({sample})")[0][0] or 0
        if share_of_words > 0.9:
            return []
        values = f"SELECT {cell}, count(*) AS n, min(line) AS line FROM cells WHERE {cell} IS NOT NULL GROUP BY 1"
        shapes = f"SELECT {self.shape}, sum(n), min(line), arg_min({cell}, line) FROM ({values}) GROUP BY 1 ORDER BY 3"
        found = self.query(f"{shapes} LIMIT {MAX_SHAPES + 1}")
        if len(found) > MAX_SHAPES:
            return []
        return [Shape(*row) for row in found]


def load(db: duckdb.DuckDBPyConnection, width: int, rows: Iterable[Row]) -> list[str]:
    """Makes the table `cells`, and returns its columns' names in SQL. Its column `line` has each row's number."""
    with Path("cells.csv").open("w", encoding="utf-8", newline="") as file:
        # This is three times as fast as csv.writer. No cell holds a NUL, so that can stand for the separator.
        joined = ((number, "\0".join(cells).replace('"', '""').replace("\0", '","')) for number, cells in rows)
        file.writelines(f'{number},"{line}"\r\n' for number, line in joined)
    cells = [f"c{place}" for place in range(width)]
    columns = {"line": "INTEGER"} | dict.fromkeys(cells, "VARCHAR")
    options = """auto_detect = false, header = false, quote = '"', escape = '"', max_line_size = 4000000"""
    # Otherwise DuckDB goes by the first line break, even if that is within a cell.
    options += r", new_line = '\r\n'"
    trimmed = ", ".join(f"nullif({_sql_to_trim(cell)}, '') AS {cell}" for cell in cells)
    db.execute(
        f"CREATE TABLE cells AS SELECT line, {trimmed} FROM read_csv('cells.csv', columns = {columns}, {options})"
    )
    return cells


def _sql_to_trim(cell: str) -> str:
    """Returns the SQL that trims a cell. Looking at its ends first is ten times as fast as trimming every cell."""
    return rf"CASE WHEN {cell} < '!' OR {cell}[-1] < '!' THEN trim({cell}, E' \t\r\n') ELSE {cell} END"


def columns_of(db: duckdb.DuckDBPyConnection, names: list[str], cells: list[str]) -> tuple[int, list[Cells]]:
    """Returns the number of rows, and the columns that have a name or a value. If none has, it returns them all."""
    row_count, *value_counts = db.sql("SELECT count(COLUMNS(*)) FROM cells").fetchall()[0]
    columns = [Cells(db, name, cell) for name, cell in zip(names, cells, strict=True)]
    kept = []
    for column, value_count in zip(columns, value_counts, strict=True):
        if value_count or not re.fullmatch(r"column_\d+", column.name):
            kept.append(column)
    return row_count, kept or columns


def find_lines(db: duckdb.DuckDBPyConnection, condition: str, *parameters: object) -> list[int]:
    """Returns the numbers of the rows that meet an SQL condition, in their order."""
    found = db.execute(f"SELECT line FROM cells WHERE {condition} ORDER BY line", parameters)
    return [line for (line,) in found.fetchall()]


def sql_line_in(lines: Collection[int]) -> str:
    """Returns the SQL condition for these lines. Many are read far faster from one text than from a list of values."""
    return f"line IN (SELECT unnest('[{','.join(map(str, lines))}]'::INTEGER[]))"
