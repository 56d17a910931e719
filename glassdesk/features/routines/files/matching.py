"""Checks that a file has the tables and columns that a routine reads, in whatever order or spelling.

These functions read SQL, so they must be called in a thread.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from glassdesk.core.i18n import _
from glassdesk.core.tools import in_words
from glassdesk.core.uploads import Table, as_identifier
from glassdesk.features.routines.files.following import is_query, query_of, tables_named_by
from glassdesk.features.routines.inputs import FileTable
from glassdesk.features.routines.plan import RoutinePlan, TableMove
from glassdesk.store.tables.files import UploadRow


@dataclass(frozen=True)
class Gap:
    """A gap is a table or a column that was not found. A run closes it with an input named `key`."""

    key: str
    label: str
    options: list[str]
    message: str


def list_choice_keys(plan: RoutinePlan) -> set[str]:
    """Lists the inputs by which a run can say which table or column stands for a recorded one."""
    tables = [table for each in plan.file_inputs for table in each.tables]
    return {f"{table.name}.{column}" for table in tables for column in ["*", *table.columns]}


def match_tables(
    plan: RoutinePlan, tables: Sequence[FileTable], upload: UploadRow, choices: Mapping[str, Any]
) -> tuple[list[TableMove], list[Gap]]:
    """Finds the upload's table for each recorded one that the plan reads."""
    moves = []
    gaps = []
    for recorded in tables:
        needed = _list_needed_columns(plan, recorded)
        if needed is None:
            continue
        found = _choose_table(recorded, needed, upload, choices, is_only_one=len(tables) == 1)
        if isinstance(found, Gap):
            gaps.append(found)
            continue
        columns = _match_columns(recorded, found, choices)
        gaps += _find_gaps(recorded, needed, found, columns, upload.name)
        moves.append(TableMove(old=recorded.name, new=found.name, columns=columns, new_columns=found.columns))
    return moves, gaps


def _list_needed_columns(plan: RoutinePlan, table: FileTable) -> list[str] | None:
    """Lists the table's columns that the plan names. Returns None if the plan does not read the table at all."""
    readers = [step for step in plan.steps if table.name in tables_named_by(step)]
    if not readers:
        return None
    words: set[str] = set()
    for step in readers:
        query = query_of(step)
        if not is_query(step):
            words |= _words_in(step.arguments)
        elif query and not query.takes_all_columns:
            words |= query.names
        else:  # Any step may name a column that this one hands on.
            words |= _words_in([(each.arguments, [wire.path for wire in each.wires]) for each in plan.steps])
    return [column for column in table.columns if column in words]


def _words_in(value: object) -> set[str]:
    return set(re.findall(r"\w+", str(value).replace("\\n", " ").lower()))


def _choose_table(
    recorded: FileTable, needed: list[str], upload: UploadRow, choices: Mapping[str, Any], is_only_one: bool
) -> Table | Gap:
    tables = [Table(**table) for table in upload.tables]
    key = f"{recorded.name}.*"
    chosen = [table for table in tables if table.name == choices.get(key)]
    same_sheet = [table for table in tables if recorded.sheet and sheet_of(table.name, upload) == recorded.sheet]
    # Where the recorded file had several sheets, another of them may have the same columns.
    fitting = [table for table in tables if set(needed) <= set(_match_columns(recorded, table, choices))]
    candidates = [chosen, same_sheet, fitting, tables] if is_only_one else [chosen, same_sheet]
    for found in candidates:
        if len(found) == 1:
            return found[0]
    names = [table.name for table in tables]
    if not names:
        return Gap(key, "", [], _("%(file)s has no table.", file=upload.name))
    wanted = in_words(recorded.sheet or recorded.name)
    message = _(
        'It is not clear which table of %(file)s stands for "%(table)s". It has: %(tables)s.',
        file=upload.name,
        table=wanted,
        tables=", ".join(names),
    )
    return Gap(key, _('The table for "%(table)s"', table=wanted), names, message)


def sheet_of(table_name: str, upload: UploadRow) -> str:
    """Returns a table's name without its file's, and without the number that sets it apart from an older upload's."""
    stem = as_identifier(upload.given_name.rpartition(".")[0][:35])
    sheet = table_name.removeprefix(stem)
    if upload.name != upload.given_name:
        sheet = re.sub(r"_\d+$", "", sheet)
    return sheet.strip("_")


def _match_columns(recorded: FileTable, table: Table, choices: Mapping[str, Any]) -> dict[str, str]:
    """Returns the new name of each recorded column: the chosen one, the same, or the only one of the same letters."""
    columns = {}
    for old in recorded.columns:
        chosen = as_identifier(str(choices.get(f"{recorded.name}.{old}", old)))
        alike = [new for new in table.columns if new.replace("_", "") == chosen.replace("_", "")]
        if chosen in table.columns:
            columns[old] = chosen
        elif len(alike) == 1:
            columns[old] = alike[0]
    return columns


def _find_gaps(recorded: FileTable, needed: list[str], table: Table, columns: dict[str, str], file: str) -> list[Gap]:
    types = dict(zip(table.columns, table.types, strict=True))
    gaps = []
    for column in needed:
        if column not in columns:
            message = _(
                '%(file)s has no column "%(column)s". It has: %(columns)s.',
                file=file,
                column=column,
                columns=", ".join(table.columns),
            )
        elif table.rows and types[columns[column]] == "text" and recorded.columns[column] != "text":
            message = _(
                'The column "%(column)s" of %(file)s holds text, where the routine needs numbers or dates.',
                file=file,
                column=columns[column],
            )
        else:
            continue
        label = _('The column for "%(column)s"', column=in_words(column))
        gaps.append(Gap(f"{recorded.name}.{column}", label, table.columns, message))
    return gaps
