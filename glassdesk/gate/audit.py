"""Stores the step and its audit entries. If the first cannot be written, the call is not made."""

import logging

from glassdesk.core.context import UNATTENDED
from glassdesk.core.steps import Outcome, Step
from glassdesk.gate.redaction import argument_columns
from glassdesk.gate.request import Request
from glassdesk.store import steps
from glassdesk.store.tables.runs import StepRow
from glassdesk.telemetry import metrics

log = logging.getLogger(__name__)


async def record_intent(request: Request) -> None:
    call = request.call
    step = StepRow(
        id=call.id,
        run_id=request.ctx.run_id,
        parent_id=call.parent_id,
        message_id=call.message_id,
        server=call.server,
        tool=call.tool,
        **await argument_columns(call.arguments, request.db),
    )
    await request.publish(steps.begin, step)


async def record_outcome(request: Request, outcome: Outcome) -> Step:
    step = await request.publish(steps.end, request.call.id, outcome)
    if step.approval and (step.approval.approvers or request.ctx.caller in UNATTENDED):
        request.inboxes.notify()
    # A model can make up any number of names, and each would be a new series.
    names = (step.server, step.tool) if request.catalogue.named(step.server, step.tool) else ("", "")
    if step.kind == "tool":
        metrics.tool_calls.labels(*names, step.status).inc()
        if step.duration_ms is not None:
            metrics.tool_seconds.labels(*names).observe(step.duration_ms / 1000)
        facts = step.model_dump(include={"server", "tool", "status", "decision", "duration_ms"}, exclude_none=True)
        log.info("Tool call", extra={"user": request.ctx.user.name, "step_id": step.id, **facts})
    return step
