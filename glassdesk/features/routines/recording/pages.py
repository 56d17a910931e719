"""Turns the recorded pages of one list into a call of `fetch_all`, which reads as many as there are at each run."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING

from glassdesk.agent.aliases import alias_for
from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.core.builtin_servers import DATA
from glassdesk.core.columns import TableShape
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.record_lists import find_records
from glassdesk.core.tools import TABLE_PREFIX, Arguments, Tool, title
from glassdesk.features.routines.recording.chat import RecordedCall, Tools
from glassdesk.features.routines.values.code import parse_sql
from glassdesk.features.routines.values.outputs import StepOutput, parse, write_table
from glassdesk.toolbox import paging
from glassdesk.toolbox.paging import Position

if TYPE_CHECKING:
    from sqlglot import exp

FETCH_ALL = "fetch_all"


def join_pages(calls: Sequence[RecordedCall], tools: Tools) -> list[RecordedCall]:
    """Returns the calls with one fetch in the place of each list's pages. Pages that hold no records stay."""
    if (DATA, FETCH_ALL) not in tools:
        return list(calls)
    joined: list[RecordedCall] = []
    left = list(calls)
    while left:
        first = left.pop(0)
        tool = tools[first.server, first.tool]
        pages = _find_pages(first, left, tool)
        if not pages:
            joined.append(first)
            continue
        joined.append(_as_fetch(pages, tool))
        left = [_on_joined_table(call, pages) for call in left if not any(call is page for page in pages)]
    return joined


def _find_pages(first: RecordedCall, later: Sequence[RecordedCall], tool: Tool) -> list[RecordedCall]:
    """Lists the pages of the list that a call begins. There are none if it begins no list that is wanted whole."""
    if tool.is_builtin or tool.effect != "read" or not first.step.table:
        return []
    alike = [call for call in later if (call.server, call.tool) == (first.server, first.tool)]
    positions = _find_positions([first, *alike], tool)
    if not positions or any(paging.is_past_the_start(position, first.arguments) for position in positions):
        return []
    question = _without(first.arguments, positions)
    pages = {str(first.arguments): first}
    for call in alike:
        if _without(call.arguments, positions) == question:
            pages.setdefault(str(call.arguments), call)
    # A list that has one page today may have more next time. If its table is used, all of it is meant.
    asks_for_a_few = paging.find_size(_schema_of_arguments([first])) is not None and not first.step.complete
    is_used_as_table = any(first.step.table in str(call.arguments).lower() for call in later)
    if len(pages) > 1 or (is_used_as_table and not asks_for_a_few):
        return list(pages.values())
    return []


def _find_positions(calls: Sequence[RecordedCall], tool: Tool) -> list[Position]:
    return paging.find_positions(tool.schema) or paging.find_positions(_schema_of_arguments(calls))


def _schema_of_arguments(calls: Sequence[RecordedCall]) -> dict[str, object]:
    return {"properties": {name: {} for call in calls for name in call.arguments}}


def _without(arguments: Arguments, positions: Sequence[Position]) -> Arguments:
    rest = deepcopy(arguments)
    for position in positions:
        parent = paging.value_at(rest, position.path[:-1])
        if isinstance(parent, dict):
            parent.pop(position.path[-1], None)
    return {name: value for name, value in rest.items() if value != {}}


def _as_fetch(pages: Sequence[RecordedCall], tool: Tool) -> RecordedCall:
    first = pages[0]
    positions = _find_positions(pages, tool)

    def write_call(arguments: Arguments) -> Arguments:
        call: Arguments = {"tool": alias_for(tool.server, tool.name)}
        question = _without(arguments, positions)
        if question:
            call["arguments"] = question
        if not paging.find_positions(tool.schema):
            call["paging"] = {"style": positions[0].style, "argument": ".".join(positions[0].path)}
        return call

    lists = [find_records(page.output.text) for page in pages]
    records = [record for found in lists if found for record in found.records]
    shape = TableShape()
    cells = shape.add(records)
    text = write_table(shape.columns, cells, len(records))
    return replace(
        first,
        server=DATA,
        tool=FETCH_ALL,
        arguments=write_call(first.arguments),
        secret_arguments=list(map(write_call, first.secret_arguments)),
        output=StepOutput(title(DATA, FETCH_ALL), first.output.id, text, parse(text), columns=dict(shape.columns)),
        digest="",
    )


def _on_joined_table(call: RecordedCall, pages: Sequence[RecordedCall]) -> RecordedCall:
    """Returns a call that reads the fetched table where it read a union of all pages. Any other use is refused."""
    written = " ".join(str(value).lower() for _path, value in find_leaves_with_paths(call.arguments))
    named = [page.output.id for page in pages if page.output.id in written]
    with_rows = [page.output.id for page in pages if (page.step.table_outline or {}).get("row_count")]
    if not named or named == with_rows == [pages[0].output.id]:
        return call
    sql = None
    if (call.server, call.tool) == (DATA, "query") and set(with_rows) <= set(named):
        sql = _collapse_union(call.arguments["sql"], [TABLE_PREFIX + id for id in named])
    if sql is None:
        raise Invalid(
            _(
                "%(call)s takes the pages of %(list)s one by one, so it would miss a page that is added. "
                "Ask the assistant to fetch all pages as one table and to work on that, and save that answer.",
                call=title(call.server, call.tool),
                list=title(pages[0].server, pages[0].tool),
            )
        )
    arguments = call.arguments | {"sql": sql}
    is_secret = any(each != call.arguments for each in call.secret_arguments)
    return replace(call, arguments=arguments, secret_arguments=call.secret_arguments if is_secret else [arguments] * 2)


def _collapse_union(sql: str, tables: Sequence[str]) -> str | None:
    """Drops each branch of a union that does to a later page what another does to the first."""
    from sqlglot import exp

    tree = parse_sql(sql)
    if tree is None:
        return None
    any_page = re.compile("|".join(tables), re.IGNORECASE)
    unions = [union for union in tree.find_all(exp.Union) if not isinstance(union.parent, exp.Union)]
    for union in reversed(unions):
        branches = _branches_of(union)
        texts = [branch.sql("duckdb") for branch in branches]
        is_distinct = any(each.args.get("distinct") for each in union.find_all(exp.Union))
        if len({any_page.sub(tables[0], text) for text in texts}) > 1 or not any_page.search(texts[0]):
            continue
        if any(branch.args.get("limit") for branch in branches):
            return None
        first = next((branch for branch, text in zip(branches, texts, strict=True) if tables[0] in text.lower()), None)
        if first is None:
            return None
        kept = first.copy()
        for name in ("with_", "order", "limit", "offset"):
            if union.args.get(name):
                kept.set(name, union.args[name].copy())
        if is_distinct:
            kept.set("distinct", exp.Distinct())
        if union is tree:
            tree = kept
        else:
            union.replace(kept)
    collapsed = tree.sql("duckdb")
    return None if any(table in collapsed.lower() for table in tables[1:]) else collapsed


def _branches_of(union: "exp.Union") -> list["exp.Expr"]:
    from sqlglot import exp

    branches: list[exp.Expr] = []
    node: exp.Expr = union
    while isinstance(node, exp.Union):
        branches.insert(0, node.expression.unnest())
        node = node.this
    return [node.unnest(), *branches]
