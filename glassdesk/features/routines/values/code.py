"""Reads the tables and names of a query with sqlglot.

Call these in a thread: the first call imports sqlglot, and long code takes a while.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from glassdesk.core.arguments import Path
from glassdesk.core.builtin_servers import DATA, SANDBOX
from glassdesk.features.routines.plan import TextSpan

if TYPE_CHECKING:
    from sqlglot import exp

Language = Literal["sql", "python"]


@dataclass(frozen=True)
class TableUse:
    name: str
    span: TextSpan
    has_alias: bool


@dataclass(frozen=True)
class Query:
    """This is what a query names, in lower case."""

    tables: list[TableUse]  # These are the tables of no database, which the query does not define itself.
    qualifiers: list[tuple[str, TextSpan]]  # These stand before a column's name, as `sales` does in `sales.amount`.
    aliases: set[str]
    names: set[str]
    takes_all_columns: bool
    has_hidden_tables: bool  # It names a table inside a string, as in `query_table('sales')`.


def language_of(server: str, tool: str, path: Path) -> Language | None:
    if (server, tool, path) == (DATA, "query", ["sql"]):
        return "sql"
    if (server, path) == (SANDBOX, ["code"]):
        return "python"
    return None


def parse_sql(sql: str) -> "exp.Expr | None":
    """Returns a query's tree, or None if sqlglot cannot read it. It does not know all of DuckDB's syntax."""
    import sqlglot

    try:
        tree = sqlglot.parse_one(sql, read="duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    return None if tree.find(sqlglot.exp.Command) else tree


def read_query(sql: str) -> Query | None:
    from sqlglot import exp

    tree = parse_sql(sql)
    if tree is None:
        return None
    tables = []
    for table in tree.find_all(exp.Table):
        if "start" in table.this.meta and table.db.lower() in ("", "main") and _is_stored(table):
            span = (_span_of(table.parts[0])[0], _span_of(table.this)[1])
            tables.append(TableUse(table.name.lower(), span, bool(table.alias)))
    qualified = [column for column in tree.find_all(exp.Column) if column.table]
    has_star = any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
    has_natural_join = any(join.method == "NATURAL" for join in tree.find_all(exp.Join))
    renames_by_position = any(alias.columns for alias in tree.find_all(exp.TableAlias))
    takes_all_unnamed = tree.find(exp.Columns, exp.PositionalColumn, exp.Summarize, exp.Describe, exp.Pivot)
    return Query(
        tables=tables,
        qualifiers=[(column.table.lower(), _span_of(column.args["table"])) for column in qualified],
        aliases={alias.name.lower() for alias in tree.find_all(exp.TableAlias)},
        names={identifier.name.lower() for identifier in tree.find_all(exp.Identifier)},
        takes_all_columns=has_star or has_natural_join or renames_by_position or takes_all_unnamed is not None,
        has_hidden_tables=any(call.name.lower() in ("query", "query_table") for call in tree.find_all(exp.Anonymous)),
    )


def _is_stored(table: "exp.Table") -> bool:
    """Tells whether a table is neither a function's result, nor one that the query defines with WITH."""
    from sqlglot import exp

    if not isinstance(table.this, exp.Identifier):
        return False
    inside = table.find_ancestor(exp.CTE)
    node = table.parent
    while node is not None:
        for defined in getattr(node, "ctes", ()):
            if defined is inside and not node.args["with_"].recursive:
                break
            if defined.alias.lower() == table.name.lower() and not table.db:
                return False
        node = node.parent
    return True


def _span_of(node: "exp.Expr") -> TextSpan:
    return node.meta["start"], node.meta["end"] + 1
