"""Finds the doubts that a tool's result inherits from earlier steps."""

import asyncio
from collections.abc import Iterable
from decimal import Decimal

from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.core.builtin_servers import carries_doubts, works_out_figures
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import doubts_in
from glassdesk.store import steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder
from glassdesk.toolbox.result_tables import value_of


async def doubts_of(db: Database, context: CallContext, sources: Iterable[StepRow]) -> list[str]:
    doubts = []
    for step in filter(_may_have_doubts, sources):
        doubts += doubts_in(step.server, await value_of(db, context.user.id, step))
    return doubts


async def doubts_on_quoted(db: Database, context: CallContext, text: str) -> list[str]:
    """Returns the doubts of those of the chat's latest results from which this text quotes a number."""
    doubts = []
    finder = ValueFinder(text)
    latest = await db.run(steps.list_latest_succeeded, context.ctx.thread_id)
    for step in filter(_may_have_doubts, latest):
        result = await value_of(db, context.user.id, step)
        is_quoted = await asyncio.to_thread(_is_quoted, finder, result)
        if is_quoted:
            doubts += doubts_in(step.server, result)
    return doubts


async def is_all_complete(db: Database, context: CallContext, sources: Iterable[StepRow], text: str) -> bool:
    """Says whether these steps are complete, and the text quotes no number that was worked out from missing rows."""
    if not all(step.complete for step in sources):
        return False
    finder = ValueFinder(text)
    for step in await db.run(steps.list_latest_succeeded, context.ctx.thread_id):
        if step.complete or not works_out_figures(step.server, step.tool):
            continue
        result = await value_of(db, context.user.id, step)
        if await asyncio.to_thread(_is_quoted, finder, result):
            return False
    return True


def _may_have_doubts(step: StepRow) -> bool:
    """Makes a cheap check, so that a result without doubts need not be parsed."""
    return carries_doubts(step.server) and '"doubts"' in (step.result or "")


def _is_quoted(finder: ValueFinder, result: object) -> bool:
    """Says whether a number of the result stands in the finder's text, perhaps rounded.

    A single digit does not count, since it may stand in any text by chance.
    """
    for path, value in find_leaves_with_paths(result):
        if isinstance(value, str) or path == ["row_count"]:
            continue
        number = Decimal(str(value))
        roundings = {number, *(Decimal(f"{number:.{places}f}") for places in (0, 1, 2))}
        if roundings.difference(range(10)) & finder.values:
            return True
    return False
