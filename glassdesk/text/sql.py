"""Finds the names that an SQL query mentions, without running it.

It uses sqlglot's tokenizer and not its parser, which does not know all of DuckDB's syntax. It never judges a query:
DuckDB does that, in its own words.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot import Token

# These divide the words of a string or a comment, which need not be SQL.
_SEPARATORS = re.compile(r"""[\s"'.,;:()\[\]*/+=<>!|%-]+""")
# A name beside a token that begins with one of these is a value, and not a table.
_OPERATORS = ("=", "<", ">", "!", "+", "%", "|", "^", "&", "~", "[", "]", "{", "}", "->", "::", ":=")
# What follows one of these names a table of no schema, although it is a string or stands after a dot.
_BEFORE_A_TABLE = ("main.", "query_table(", "query(")


@dataclass(frozen=True)
class QueryNames:
    """These are the names in a query, in lower case. They err on the side of too many."""

    # This has every word, also those in strings, since `query_table('sales')` reads a table.
    mentioned: frozenset[str]
    # This has the words that may be a table of no schema: no operand, no alias, and as a rule no string.
    possible_tables: frozenset[str]
    # The query may read columns that it does not name.
    takes_all_columns: bool
    # The query asks which tables there are, by SHOW TABLES or from information_schema.
    asks_for_tables: bool


def names_in(sql: str) -> QueryNames:
    """Returns the names in a query of DuckDB's SQL. If it cannot be split into tokens, all of its words count.

    Call it in a thread: the first call imports sqlglot, and a long query takes a while.
    """
    from sqlglot.dialects.duckdb import DuckDB
    from sqlglot.errors import TokenError

    sql = sql.lower()
    try:
        tokens = DuckDB().tokenize(sql)
    except TokenError:
        words = frozenset(_words_in(sql))
        return QueryNames(words, words, takes_all_columns=True, asks_for_tables=False)

    in_comments = _words_in(" ".join(comment for token in tokens for comment in token.comments))
    mentioned = in_comments | _words_in(" ".join(token.text for token in tokens))
    possible_tables = in_comments | set(_find_possible_tables(tokens))
    # The star of `count(*)` reads no column. Any other may, also in a string that is given to `query(...)`.
    has_star = "*" in sql.replace("(*", "")
    has_column_number = any(token.token_type.name == "HASH" for token in tokens)
    takes_all_columns = has_star or has_column_number or "columns" in mentioned or _lacks_select(tokens)
    return QueryNames(frozenset(mentioned), frozenset(possible_tables), takes_all_columns, _asks_for_tables(tokens))


def _asks_for_tables(tokens: Sequence["Token"]) -> bool:
    words = [token.text for token in tokens]
    shows_tables = words[:2] == ["show", "tables"] or words[:3] == ["show", "all", "tables"]
    return shows_tables or any("information_schema." in before + word for before, word in pairwise(words))


def _lacks_select(tokens: Sequence["Token"]) -> bool:
    """Tells whether the query, or one within it, has no SELECT. DuckDB then reads all columns, as in `FROM sales`."""
    kinds = [token.token_type.name for token in tokens]
    begins_with_from = any(before == "L_PAREN" and kind == "FROM" for before, kind in pairwise(kinds))
    return "SELECT" not in kinds or begins_with_from


def _find_possible_tables(tokens: Sequence["Token"]) -> Iterator[str]:
    for place, token in enumerate(tokens):
        before = tokens[max(place - 1, 0) : place]
        after = tokens[place + 1 : place + 2]
        lead_in = "".join(each.text for each in tokens[max(place - 2, 0) : place])
        if token.token_type.name == "HEREDOC_STRING" or lead_in in _BEFORE_A_TABLE:  # a heredoc often holds a query
            yield from _words_in(token.text)
            continue
        is_part_or_alias = any(each.token_type.name in ("DOT", "ALIAS") for each in before)
        is_operand = any(map(_is_operator, [*before, *after]))
        if not (_is_string(token) or is_part_or_alias or is_operand):
            yield token.text.lower()


def _is_string(token: "Token") -> bool:
    return token.token_type.name.endswith("STRING")


def _is_operator(token: "Token") -> bool:
    is_quoted = _is_string(token) or token.token_type.name == "IDENTIFIER"
    return not is_quoted and token.text.startswith(_OPERATORS)


def _words_in(text: str) -> set[str]:
    return set(_SEPARATORS.split(text.lower())) - {""}
