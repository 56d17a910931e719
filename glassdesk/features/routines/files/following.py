"""Finds the uploaded tables that a call names, and points the call at the tables of a run's own files.

These functions read SQL, so they must be called in a thread.
"""

import re
from collections.abc import Sequence

from glassdesk.core.arguments import Path, find_leaves_with_paths
from glassdesk.core.builtin_servers import DATA, WORKFLOWS
from glassdesk.core.changes import CHANGES
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.sql_quoting import quote_identifier
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.filling import fill_arguments
from glassdesk.features.routines.plan import Binding, PlannedCall, TableMove, TextSpan, is_prose
from glassdesk.features.routines.values.code import Query, read_query
from glassdesk.features.routines.values.references import CELL
from glassdesk.text.sql import names_in


def is_query(step: PlannedCall) -> bool:
    return (step.server, step.tool) == (DATA, "query")


def query_of(step: PlannedCall) -> Query | None:
    """Returns what a step's query names. It is None if the step is no query, or if its SQL cannot be read."""
    if not is_query(step):
        return None
    return read_query(str(step.arguments["sql"]))


def tables_named_by(step: PlannedCall) -> list[str]:
    """Lists the words of a call that may name an uploaded table, in their order."""
    if not is_query(step):
        return [name for _path, name in _find_table_arguments(step.server, step.arguments)]
    sql = str(step.arguments.get("sql"))
    query = read_query(sql)
    if query is None or query.has_hidden_tables:
        return sorted(names_in(sql).possible_tables)
    return [table.name for table in sorted(query.tables, key=lambda table: table.span)]


def follow(step: PlannedCall, arguments: Arguments, moves: Sequence[TableMove]) -> Arguments:
    """Returns a step's filled arguments with the new tables and columns in the place of the recorded ones."""
    by_old_name = {move.old: move for move in moves}
    if is_query(step):
        return arguments | {"sql": _follow_in_sql(str(arguments["sql"]), by_old_name)}
    for path, name in _find_table_arguments(step.server, arguments):
        if name in by_old_name:
            arguments = _follow_in_arguments(step.server, arguments, path, by_old_name[name])
    return arguments


def give_columns(sql: str, empty_tables: dict[str, dict[str, str]]) -> str:
    """Gives each table of an empty list its recorded columns, which the query would otherwise have to guess."""
    query = read_query(sql)
    if query is None:
        return sql
    for table in sorted(query.tables, key=lambda table: table.span, reverse=True):
        if table.name not in empty_tables:
            continue
        nulls = [_write_null(name, kind) for name, kind in empty_tables[table.name].items()]
        source = f"(SELECT {', '.join(nulls)} FROM {table.name})"
        if not table.has_alias:
            source += f" AS {table.name}"
        sql = sql[: table.span[0]] + source + sql[table.span[1] :]
    return sql


def _write_null(column: str, kind: str) -> str:
    sql_type = "DOUBLE" if kind == "number" else kind
    return f"NULL::{sql_type} AS {quote_identifier(column)}"


def _find_table_arguments(server: str, arguments: Arguments) -> list[tuple[Path, str]]:
    if server == CHANGES and "table" in arguments:
        return [(["table"], str(arguments["table"]).lower())]
    if server == WORKFLOWS:
        return [(path, str(value).lower()) for path, value in find_leaves_with_paths(arguments) if not is_prose(path)]
    return []


def _follow_in_arguments(server: str, arguments: Arguments, table_path: Path, move: TableMove) -> Arguments:
    def rename_cell(found: re.Match[str]) -> str:
        return "{{" + move.columns.get(found[1].lower(), found[1]) + "}}"

    values = []
    for path, value in find_leaves_with_paths(arguments):
        if path == table_path:
            values.append((Binding(at=path), move.new))
        elif isinstance(value, str) and server == CHANGES:
            values.append((Binding(at=path), CELL.sub(rename_cell, value)))
        elif value in move.columns and not is_prose(path):
            values.append((Binding(at=path), move.columns[value]))
    return fill_arguments(arguments, values)


def _follow_in_sql(sql: str, moves: dict[str, TableMove]) -> str:
    """Replaces only the tables' names, so that the rest of the query stays as its owner has read it."""
    if not moves:
        return sql
    query = read_query(sql)
    if query is None or query.has_hidden_tables:
        _check_unmoved(sql, moves)
        return sql
    edits: list[tuple[TextSpan, str]] = []
    renamed = set()
    for table in query.tables:
        move = moves.get(table.name)
        if move is None:
            continue
        source = _write_source(move, query)
        # Two inputs may be given the same file, and a query may give the recorded name to something else too.
        is_name_shared = sum(other.new == move.new for other in moves.values()) > 1
        other_tables = set(moves) - {move.old}
        is_new_name_taken = move.new in query.aliases or move.new in other_tables
        keeps_name = is_name_shared or move.old in query.aliases or is_new_name_taken
        alias = move.old if keeps_name else move.new
        if not table.has_alias and source != alias:
            source += f" AS {alias}"
        if not keeps_name:
            renamed.add(move.old)
        edits.append((table.span, source))
    edits += [(span, moves[name].new) for name, span in query.qualifiers if name in renamed]
    for (start, end), text in sorted(edits, reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql


def _write_source(move: TableMove, query: Query) -> str:
    """Returns the new table's name, or else a subquery that gives its columns the recorded names and order."""
    table = f"main.{move.new}" if move.new in query.aliases else move.new
    if not move.columns:
        return table
    others = [name for name in move.new_columns if name not in move.columns.values()]
    if query.takes_all_columns:
        columns = move.columns | {name: name for name in others if name not in move.columns}
        is_alike = list(columns) == list(columns.values()) == move.new_columns
    else:
        columns = {old: new for old, new in move.columns.items() if old in query.names}
        is_alike = list(columns) == list(columns.values()) and query.names.isdisjoint(others)
    if is_alike or not columns:
        return table
    selected = [f'"{new}"' if new == old else f'"{new}" AS "{old}"' for old, new in columns.items()]
    return f"(SELECT {', '.join(selected)} FROM {table})"


def _check_unmoved(sql: str, moves: dict[str, TableMove]) -> None:
    """Raises if a query that cannot be rewritten would need to be."""
    for name in names_in(sql).mentioned & set(moves):
        move = moves[name]
        is_respelt = any(old != new for old, new in move.columns.items())
        if move.new != name or is_respelt:
            raise Invalid(
                _(
                    "A query names %(table)s in a way that cannot be pointed at another file, so it was not run. "
                    "The routine's owner can edit its SQL under Routines.",
                    table=name,
                )
            )
