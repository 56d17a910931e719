"""Checks the figures of a run's answer against its thread."""

import asyncio
import re
from collections.abc import Iterable, Sequence

from glassdesk.core.arguments import leaves
from glassdesk.core.context import RunContext
from glassdesk.core.events import Sourced, Text
from glassdesk.core.steps import Step
from glassdesk.store import records
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.figures import Figure, sourced, sourced_for_sure

_BEGINS = re.compile(r"(?<![0-9A-Za-z])(?<![0-9][-.,:])")
_ENDS = re.compile(r"(?![0-9A-Za-z]|[-.,:][0-9])")


async def figures_of(ctx: RunContext, db: Database) -> list[Sourced]:
    """An answer that used no tool has none: it claims no source. No more of the thread is read than they need."""
    steps, texts = ctx.feed.steps, [event for event in ctx.feed.events if isinstance(event, Text)]
    if not (texts and any(step.kind == "tool" for step in steps)):
        return []
    answer = "".join(event.text for event in texts if event.message_id == texts[-1].message_id)
    figures, is_sure = await asyncio.to_thread(lambda: sourced_for_sure(answer, _results_of(steps)))
    if not is_sure:
        recent, _earlier = await db.run(records.recent, ctx.user.id, ctx.thread_id)
        figures = await asyncio.to_thread(_against, answer, recent)
        if recent[0].run.summary and not all(figure.source for figure in figures):
            thread = await db.run(records.of_thread, ctx.user.id, ctx.thread_id)
            figures = await asyncio.to_thread(_against, answer, thread)
    return [Sourced.model_validate(figure) for figure in figures]


def _against(answer: str, thread: Sequence[records.RunRecord]) -> list[Figure]:
    results = _results_of(step for record in thread for step in record.steps)
    return sourced(answer, [*results, *(("user", record.messages[0].text) for record in thread)])


def _results_of(steps: Iterable[Step | StepRow]) -> list[tuple[str, str]]:
    """The latest first."""
    return [(step.id, _vouched_for(step)) for step in steps if records.is_source(step)][::-1]


def _vouched_for(step: Step | StepRow) -> str:
    """A failed call that repeats its arguments ("There is no order ORD-7") is no source for them."""
    text = step.result or ""
    if step.status not in ("ok", "cached"):
        for value in sorted(set(map(str, leaves(step.arguments))), key=lambda value: (-len(value), value)):
            text = _without(value, text)
    return text


def _without(value: str, text: str) -> str:
    """Takes the value out wherever it stands by itself, and not within a longer word or number."""
    pieces, done, start = [], 0, text.find(value)
    while start >= 0:
        end = start + len(value)
        if _BEGINS.match(text, start) and _ENDS.match(text, end):
            pieces.append(text[done:start])
            done = end
        start = text.find(value, max(done, start + 1))
    return " ".join([*pieces, text[done:]])
