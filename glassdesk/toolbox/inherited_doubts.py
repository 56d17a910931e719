"""Finds the doubts that a tool's result inherits from earlier steps."""

import asyncio
from collections.abc import Iterable
from decimal import Decimal

from glassdesk.core.arguments import leaves_in
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import SERVERS_WITH_DOUBTS, doubts_in
from glassdesk.store import steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder
from glassdesk.toolbox.result_tables import value_of


async def doubts_of(db: Database, requester: CallContext, sources: Iterable[StepRow]) -> list[str]:
    doubts = []
    for step in filter(_may_have_doubts, sources):
        doubts += doubts_in(step.server, await value_of(db, requester.user.id, step))
    return doubts


async def doubts_on_quoted(db: Database, requester: CallContext, text: str) -> list[str]:
    """Gives the doubts of the chat's latest results of which a number stands in this text."""
    doubts, wording = [], ValueFinder(text)
    for step in filter(_may_have_doubts, await db.run(steps.latest_succeeded, requester.ctx.thread_id)):
        result = await value_of(db, requester.user.id, step)
        is_quoted = await asyncio.to_thread(_quotes, wording, result)
        if is_quoted:
            doubts += doubts_in(step.server, result)
    return doubts


def _may_have_doubts(step: StepRow) -> bool:
    """Spares the parsing of results that have none."""
    return step.server in SERVERS_WITH_DOUBTS and '"doubts"' in (step.result or "")


def _quotes(wording: ValueFinder, result: object) -> bool:
    """A figure also counts if it was rounded. One of a single digit stands in any text by chance."""
    for path, value in leaves_in(result):
        if isinstance(value, str) or path == ["row_count"]:
            continue
        number = Decimal(str(value))
        readings = {number, *(Decimal(f"{number:.{places}f}") for places in (0, 1, 2))}
        if readings.difference(range(10)) & wording.values:
            return True
    return False
