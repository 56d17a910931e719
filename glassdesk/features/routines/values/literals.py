"""Finds the literals of a query with sqlglot, and those of Python code with `ast`. Call these in a thread."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from glassdesk.features.routines.plan import TextSpan
from glassdesk.features.routines.values.code import Language, parse_sql

if TYPE_CHECKING:
    from sqlglot import exp

# A `key` is what a stored column must equal, and a `bound` is compared with data in any other way.
# `syntax` is a part of the language, such as a date's format.
Role = Literal["key", "bound", "syntax", "other"]


@dataclass(frozen=True)
class CodeLiteral:
    span: TextSpan  # That of a text leaves out its quotes.
    value: str | int | float
    name: str  # This is the column or the variable that it goes with.
    role: Role


def find_literals(code: str, language: Language) -> list[CodeLiteral]:
    literals = _find_in_sql(code) if language == "sql" else _find_in_python(code)
    return sorted(literals, key=lambda literal: literal.span)


def find_comparison(literal: "exp.Expr") -> "tuple[exp.Expr, exp.Expr] | None":
    """Returns the comparison that a literal stands in, and what it is compared with there."""
    from sqlglot import exp

    node = literal
    while isinstance(node.parent, exp.Cast | exp.Neg | exp.Paren | exp.Lower | exp.Upper | exp.Array | exp.Tuple):
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.If) and node.arg_key == "this" and parent.parent and parent.parent.this:
        return parent, parent.parent.this  # This is CASE region WHEN 'North'.
    if not isinstance(parent, exp.Predicate | exp.Contains | exp.StartsWith | exp.EndsWith | exp.ArrayContains):
        return None
    other = parent.expression if node.arg_key == "this" else parent.this
    return parent, other or node


def _find_in_sql(sql: str) -> Iterator[CodeLiteral]:
    """Yields the literals by the query's tokens, so that a query which sqlglot cannot parse has them too."""
    from sqlglot.dialects.duckdb import DuckDB
    from sqlglot.errors import TokenError

    try:
        tokens = DuckDB().tokenize(sql)
    except TokenError:
        return
    roles = _find_roles(sql)
    name = "value"
    for token in tokens:
        kind = token.token_type.name
        role: Role = "bound" if roles is None else roles.get(token.start, "syntax")
        if kind in ("VAR", "IDENTIFIER", "LIMIT"):
            name = token.text.lower()
        elif kind == "STRING" and sql[token.start] == "'":
            yield CodeLiteral((token.start + 1, token.end), token.text, name, role)
        elif kind == "NUMBER" and token.text.replace(".", "", 1).isdecimal() and sql[token.start - 1] != ".":
            number = float(token.text) if "." in token.text else int(token.text)
            yield CodeLiteral((token.start, token.end + 1), number, name, role)


def _find_roles(sql: str) -> dict[int, Role] | None:
    """Returns each literal's role under its place. The parser keeps no place for a format, a unit or a JSON path."""
    from sqlglot import exp

    tree = parse_sql(sql)
    if tree is None:
        return None
    aliases = {alias.alias.lower() for alias in tree.find_all(exp.Alias) if not isinstance(alias.this, exp.Column)}
    roles: dict[int, Role] = {}
    for literal in tree.find_all(exp.Literal):
        if "start" in literal.meta:
            roles[literal.meta["start"]] = _role_of(literal, aliases)
    return roles


def _role_of(literal: "exp.Expr", aliases: set[str]) -> Role:
    from sqlglot import exp

    if isinstance(literal.parent, exp.DateFromParts):
        return "bound"
    found = find_comparison(literal)
    if found is None:
        return "other"
    comparison, other = found
    is_stored_column = isinstance(other, exp.Column) and other.name.lower() not in aliases
    if is_stored_column and isinstance(comparison, exp.EQ | exp.NEQ | exp.In):
        return "key"
    return "bound"


def _find_in_python(code: str) -> Iterator[CodeLiteral]:
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    lines = code.split("\n")
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line) + 1)
    names = _name_constants(tree)
    compared = set(_list_compared(tree))
    for node in ast.walk(tree):
        if not isinstance(node, ast.Constant) or type(node.value) not in (str, int, float) or node.lineno > len(lines):
            continue
        value: Any = node.value
        line_bytes = lines[node.lineno - 1].encode()  # Columns are counted in bytes.
        start = starts[node.lineno - 1] + len(line_bytes[: node.col_offset].decode(errors="ignore"))
        written = line_bytes[node.col_offset : node.end_col_offset].decode(errors="ignore")
        name = names.get(node, "value")
        role: Role = "bound" if node in compared else "other"
        if not isinstance(value, str):
            yield CodeLiteral((start, start + len(written)), value, name, role)
        elif written[1:-1] == value and name:
            yield CodeLiteral((start + 1, start + len(written) - 1), value, name, role)


def _list_compared(tree: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if not isinstance(node, ast.Compare):
            continue
        for side in [node.left, *node.comparators]:
            yield side
            if isinstance(side, ast.List | ast.Tuple | ast.Set):
                yield from side.elts


def _name_constants(tree: ast.AST) -> dict[ast.AST, str]:
    """Names each value after its keyword or variable. A field's name, or a tool's, is no value and gets no name."""
    names: dict[ast.AST, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg:
            names[node.value] = node.arg
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            names[node.value] = node.targets[0].id
        elif isinstance(node, ast.Subscript):
            names[node.slice] = ""
        elif isinstance(node, ast.Dict):
            names |= {key: "" for key in node.keys if key}
        elif isinstance(node, ast.Call) and node.args and ast.unparse(node.func).rpartition(".")[2] in ("call", "get"):
            names[node.args[0]] = ""
    return names
