"""Finds the dates in a call's arguments, whether they are written whole or as the numbers of their parts.

SQL is read with sqlglot, so call these in a thread. Patterns serve other texts, such as another system's filter.
"""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from glassdesk.core.arguments import Path, find_leaves_with_paths
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.plan import field_name_of, is_prose, last_word_of
from glassdesk.features.routines.values.code import parse_sql
from glassdesk.features.routines.values.sql_dates import sign_of, unit_of
from glassdesk.text.figures import values_in

if TYPE_CHECKING:
    from sqlglot import exp

UNITS_BY_INITIAL = {"w": "week", "m": "month", "q": "quarter", "y": "year", "年": "year", "d": "day"}

_MONTH_NAMES = "|".join(calendar.month_name[1:])
_PART = re.compile(rf"\d{{1,4}}|{_MONTH_NAMES}")
_DATE = re.compile(
    r"(?a)(?:(?P<sign>[<>]=?)\s*(?i:date|timestamp)?\s*['\"]?)?(?<!\w)(?<!\d[-.,:/])"
    rf"(?:(?P<day>\d{{4}}-\d\d-\d\d)|(?P<month>\d{{4}}-\d\d|(?<!\d )(?:{_MONTH_NAMES}) \d{{4}})"
    r"|(?P<year>(?:19|20)\d\d))"
    r"(?![^\WT]|T\D|[-.,:/]\d)"
)
# This matches month(date) = 11, EXTRACT(YEAR FROM date) = 2026 or strftime(date, '%m') = '11', for example.
_DATE_PART = re.compile(
    r"(?ai)(?:(?<![a-z])(?P<unit>year|quarter|month|week|day)|'%(?P<code>[ymd])')"
    r"(?:\([\w.\" ]{1,60}\)|(?:'?,| from) ?[\w.\" ]{1,60}\)|\)|\")?"
    r"\s*(?P<sign>[<>]?=|[<>]|in\s*\(|between)\s*(?P<quote>'?)(?P<number>\d{1,4})(?![\w.-])"
)


@dataclass(frozen=True)
class DateMention:
    at: Path
    span: tuple[int, int] | None  # There is none if the date is the whole value.
    text: str
    unit: str
    sign: str = ""  # A query compares the date by this sign.
    is_part: bool = False  # A part is a number under its unit's name, such as month = 11.
    is_quoted: bool = False


def dates_in(arguments: Arguments) -> list[str]:
    """Lists all dates in the arguments for people to read, however they are written."""
    parts = [f"{mention.unit} {mention.text}" for mention in mentions_in(arguments) if mention.is_part]
    texts = [value for _path, value in find_leaves_with_paths(arguments) if isinstance(value, str)]
    dates = {value for text in texts for value in values_in(text) if isinstance(value, str)}
    return parts + sorted(dates)


def mentions_in(arguments: Arguments) -> Iterator[DateMention]:
    for path, value in find_leaves_with_paths(arguments):
        text = str(value)
        last_word = last_word_of(field_name_of(path))
        if last_word in UNITS_BY_INITIAL.values() and _PART.fullmatch(text):
            yield DateMention(path, None, text, last_word, "=", is_part=True, is_quoted=isinstance(value, str))
            continue
        tree = parse_sql(text) if field_name_of(path) == "sql" else None
        if tree is not None:
            yield from sorted(_mentions_in_sql(text, tree, path), key=lambda mention: mention.span or ())
            continue
        for mention in _mentions_in_text(text, path):
            yield replace(mention, span=None) if mention.text == text else mention


def _mentions_in_sql(sql: str, tree: "exp.Expr", path: Path) -> Iterator[DateMention]:
    """Yields the dates among a query's literals, and those in its quoted names, which head the result's columns."""
    from sqlglot import exp

    for node in tree.find_all(exp.Literal, exp.Identifier):
        is_quoted = node.is_string or bool(node.args.get("quoted"))
        if "start" not in node.meta or not (is_quoted or node.is_number):
            continue
        quote_length = 1 if is_quoted else 0
        start = node.meta["start"] + quote_length
        end = node.meta["end"] + 1 - quote_length
        written = sql[start:end]
        unit = unit_of(node) if isinstance(node, exp.Literal) and _PART.fullmatch(written) else None
        if unit:
            yield DateMention(path, (start, end), written, unit, sign_of(node), is_part=True, is_quoted=is_quoted)
            continue
        for found in _DATE.finditer(written):
            unit = str(found.lastgroup)
            span = (start + found.start(unit), start + found.end(unit))
            yield DateMention(path, span, found[unit], unit, sign_of(node))


def _mentions_in_text(text: str, path: Path) -> Iterator[DateMention]:
    part_spans = set()
    if not is_prose(path):
        for found in _DATE_PART.finditer(text):
            span = found.span("number")
            part_spans.add(span)
            unit = UNITS_BY_INITIAL[(found["unit"] or found["code"])[0].lower()]
            is_quoted = bool(found["quote"])
            yield DateMention(path, span, found["number"], unit, found["sign"], is_part=True, is_quoted=is_quoted)
    for found in _DATE.finditer(text):
        unit = str(found.lastgroup)
        if found.span(unit) not in part_spans:
            yield DateMention(path, found.span(unit), found[unit], unit, found["sign"] or "")
