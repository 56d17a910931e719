"""Counts, times and keeps one request to a model."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from langchain_core.messages import BaseMessage
from sqlmodel import Session

from glassdesk.agent.reply import StreamedReply
from glassdesk.core.context import RunContext
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.measuring import measured
from glassdesk.inference.prices import usage_of
from glassdesk.store import inspection, runs
from glassdesk.store.db.database import Database
from glassdesk.store.inspection import ModelCallRow

_ROLES = {"human": "user", "ai": "assistant"}


@asynccontextmanager
async def logged(
    db: Database, ctx: RunContext, choice: ModelChoice, seen: Sequence[BaseMessage], tools: Sequence[str] = ()
) -> AsyncIterator[StreamedReply]:
    """Yields the reply to fill. It counts also if it is stopped or fails."""

    def keep(session: Session) -> None:
        calls = [{"name": each.name, "arguments": each.arguments} for each in reply.calls]
        said = {"role": "assistant", "text": reply.text, "calls": calls}
        runs.hold(session, ctx)
        runs.count_usage(session, ctx, usage)
        inspection.add_model_call(session, ctx, call, [tools, *map(_plain, seen), said])

    call = ModelCallRow(run_id=ctx.run_id, seq=ctx.feed.position, model=choice.name)
    reply, began = StreamedReply(), time.perf_counter()
    with measured(choice) as count:
        try:
            yield reply
            call.status = "ok"
        except asyncio.CancelledError:
            call.status = "cancelled"
            raise
        finally:
            count(usage := usage_of(choice, reply.usage))
            call.sqlmodel_update(usage.model_dump() | {"duration_ms": round((time.perf_counter() - began) * 1000)})
            await db.run(keep)


def _plain(message: BaseMessage) -> dict[str, Any]:
    calls = [{"name": each["name"], "arguments": each["args"]} for each in getattr(message, "tool_calls", ())]
    pictures = sum(isinstance(part, dict) and "image" in part.get("type", "") for part in message.content[:100])
    return {"role": _ROLES.get(message.type, message.type), "text": message.text, "calls": calls, "pictures": pictures}
