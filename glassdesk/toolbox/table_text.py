"""Words what a model reads of a step's table: its name, columns and count, and a sample in place of many rows."""

from collections.abc import Sequence
from typing import Any

from glassdesk.core.builtin_servers import carries_doubts
from glassdesk.core.record_lists import Record
from glassdesk.core.rows import Columns
from glassdesk.core.sql_quoting import quote_identifier
from glassdesk.core.steps import Step
from glassdesk.toolbox.embedded_files import name_files_in

SAMPLE_ROWS = 5
SAMPLE_COLUMNS = 60
SAMPLE_CELL_LENGTH = 200
SAMPLE_LENGTH = 3000

_INCOMPLETE = (
    "(INCOMPLETE: rows are missing, so a total or a count from this is not the whole. "
    "Get all pages with fetch_all, or tell the user.)\n"
)


def describe_for_model(step: Step) -> tuple[str, str]:
    """Returns a note on the step's table, which must never be cut off, and the text that stands for its result."""
    text = name_files_in(step)
    note = "" if step.complete else _INCOMPLETE
    outline = step.table_outline
    if not outline:
        return note, text
    if outline.other_lists:
        note += (
            f"(The table has only one list, {outline.list_name or 'which has no name'}. "
            f"It leaves out: {outline.other_lists}. Python gets all lists by the result's id.)\n"
        )
    elif outline.list_name:
        note += f"(The table is the list {outline.list_name}.)\n"
    if outline.sample:
        note += f"(Table {step.table} has {outline.row_count} rows. Only a sample follows: query the table in SQL.)\n"
        return note, f"Columns: {describe_columns(outline.columns)}\n{outline.sample}"
    names_itself = carries_doubts(step.server) and f'"table": "{step.table}"' in text
    if not names_itself:
        note += f"(Table {step.table})\n"
    return note, text


def describe_columns(columns: Columns) -> str:
    return ", ".join(f"{quote_if_needed(name)} {kind}".rstrip() for name, kind in columns)


def quote_if_needed(name: str) -> str:
    return name if name.isidentifier() else quote_identifier(name)


def make_sample(columns: Columns, rows: Sequence[Sequence[Any]]) -> list[Record]:
    """Returns the first rows as records, with long cells cut. It has one row, and more while it stays short."""
    names = [name for name, _kind in columns[:SAMPLE_COLUMNS]]
    sample: list[Record] = []
    for row in rows[:SAMPLE_ROWS]:
        record = dict(zip(names, map(_cut_cell, row), strict=False))
        if sample and len(str([*sample, record])) > SAMPLE_LENGTH:
            break
        sample.append(record)
    return sample


def _cut_cell(cell: Any) -> Any:
    if isinstance(cell, str) and len(cell) > SAMPLE_CELL_LENGTH:
        return cell[:SAMPLE_CELL_LENGTH] + "…"
    return cell
