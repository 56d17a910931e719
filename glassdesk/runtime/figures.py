"""Checks the figures of a run's answer against its thread."""

import asyncio
import re
from collections.abc import Sequence

from glassdesk.core.arguments import leaves
from glassdesk.core.context import RunContext
from glassdesk.core.events import Sourced, StepEvent, Text
from glassdesk.core.figures import sourced
from glassdesk.store import records
from glassdesk.store.database import Database
from glassdesk.store.tables import StepRow


async def figures_of(ctx: RunContext, db: Database) -> list[Sourced]:
    """An answer that used no tool has none: it claims no source."""
    events = ctx.feed.events
    used_a_tool = any(isinstance(event, StepEvent) and event.step.kind == "tool" for event in events)
    if not (used_a_tool and any(isinstance(event, Text) for event in events)):
        return []
    thread = await db.run(records.of_thread, ctx.user.id, ctx.thread_id)
    return await asyncio.to_thread(_of_last_answer, thread)


def _of_last_answer(thread: Sequence[records.Record]) -> list[Sourced]:
    results = [(step.id, _vouched_for(step)) for record in thread for step in record.sources]
    sources = [*reversed(results), *(("user", record.messages[0].text) for record in thread)]
    return [Sourced.model_validate(figure) for figure in sourced(thread[-1].answer, sources)]


def _vouched_for(step: StepRow) -> str:
    """A failed call that repeats its arguments ("There is no order ORD-7") is no source for them."""
    text = step.result or ""
    if step.status in ("ok", "cached") or not (sent := set(map(str, leaves(step.arguments)))):
        return text
    echo = "|".join(map(re.escape, sorted(sent, key=len, reverse=True)))
    return re.sub(rf"(?<![0-9A-Za-z])(?<![0-9][-.,:])(?:{echo})(?![0-9A-Za-z]|[-.,:][0-9])", " ", text)
