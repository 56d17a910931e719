"""Takes every call to a tool, from any caller, through the pipeline and into the audit log.

A failure comes back as a step that the model can read.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from glassdesk.core.bounds import excess_of
from glassdesk.core.builtin_servers import has_inner_steps
from glassdesk.core.changes import is_proposal
from glassdesk.core.cleaning import as_storable
from glassdesk.core.concurrency import Signal
from glassdesk.core.context import RunContext, ToolSource
from glassdesk.core.i18n import _
from glassdesk.core.questions import Answer, Question, check_answer
from glassdesk.core.steps import OPEN, Approval, Origin, Outcome, Step
from glassdesk.core.tools import Arguments
from glassdesk.core.users import User
from glassdesk.gate.audit import record_intent, record_outcome
from glassdesk.gate.catalogue import AvailableTool, Catalogue
from glassdesk.gate.edits import columns_after_edit
from glassdesk.gate.late_outcomes import LateOutcomes
from glassdesk.gate.pipeline import Pipeline, Slots, WriteWatcher
from glassdesk.gate.redaction import argument_columns
from glassdesk.gate.request import Call, Nesting, Request
from glassdesk.gate.stages.execute import outcome_of_abandoned, unknown_outcome
from glassdesk.gate.stages.validation import refuse_out_of_bounds
from glassdesk.store import approvals, changes, masks, questions, steps
from glassdesk.store.db.database import Database
from glassdesk.store.records import UNLISTED
from glassdesk.store.tables.runs import StepRow
from glassdesk.telemetry import traces


class Gate:
    """The gate is the only way to any tool. It also takes people's decisions on the calls that wait for them."""

    def __init__(self, db: Database, sources: Sequence[ToolSource], inboxes: Signal, slots: Slots) -> None:
        self.catalogue = Catalogue(db, sources)
        self._db = db
        self._inboxes = inboxes
        self._decisions = db.bus.signal("decisions")
        self._pipeline = Pipeline(slots)
        self._late_outcomes = LateOutcomes()

    def watch_writes(self, watcher: WriteWatcher) -> None:
        """Has each single write pass the watcher. It must be set before any call is made."""
        self._pipeline.watcher = watcher

    async def list(self, user: User | None, server: str | None = None) -> Sequence[AvailableTool]:
        """Lists the tools that the user can call now, of one server or of all."""
        access = await self.catalogue.access_of(user, server)
        return self.catalogue.usable_tools(access, user)

    async def call(self, call: Call, ctx: RunContext) -> Step:
        """Makes a call, and returns its step once that has ended. It may wait for a person on the way."""
        _outcome, step = await self._call(call, ctx)
        return step

    async def _call(self, call: Call, ctx: RunContext) -> tuple[Outcome, Step]:
        excess = excess_of(call.arguments)
        if excess:
            # Such arguments are stored as empty text, which is also refused if a restart takes the step up again.
            request = self._new_request(replace(call, arguments=""), ctx)
            await record_intent(request)
            refusal = refuse_out_of_bounds(excess)
            return refusal, await record_outcome(request, refusal)
        request = self._new_request(call, ctx)
        await record_intent(request)
        return await self._run_pipeline(request)

    async def call_once(self, call: Call, ctx: RunContext) -> Step:
        """Makes a call, unless a step with its id exists. That step is then returned, or resumed if it is open.

        It serves work that a restart plays again from its beginning, and which gives each call the same id each time.
        """
        step = await self._db.run(steps.find_replayed, call.id, call.server, call.tool)
        if step is None:
            return await self.call(call, ctx)
        if step.status in OPEN:
            return await self._resume_step(step, ctx, call.origins)
        return Step.model_validate(step)

    async def waiting_step(self, user: User, approval_id: str) -> StepRow:
        """Returns the step that waits for this approval, if the user may decide it now."""
        return await self._db.run(approvals.get_decidable_step, user, approval_id)

    async def decide(
        self,
        user: User,
        approval_id: str,
        decision: approvals.Decision,
        arguments: Arguments | None = None,
        reason: str | None = None,
        skip: Sequence[int] = (),
    ) -> StepRow:
        """Stores a decision, and wakes the call that waits for it.

        `arguments` are the approver's edit, if any. `skip` has the numbers of the rows that they have left out.
        """
        edits: dict[str, Any] = {}
        if decision not in ("reject", "withdraw") and arguments is not None:
            edits = await columns_after_edit(user, approval_id, arguments, self.catalogue)
        if reason:
            masker = await self._db.run(masks.get_masker)
            reason = masker.mask_text(as_storable(reason))
        step = await self._db.run(approvals.decide, user, approval_id, decision, reason, edits, skip)
        self._decisions.notify()
        return step

    async def question(self, user: User, question_id: str) -> Question:
        """Returns a question that a running call has put to this user."""
        step = await self._db.run(questions.step_of, user.id, question_id)
        return Question.model_validate(step.question)

    async def answer(self, user: User, question_id: str, answer: Answer) -> StepRow:
        """Stores the user's answer encrypted, and wakes the call that asked."""
        question = await self.question(user, question_id)
        sealed = self._db.vault.seal(check_answer(question, answer).model_dump())
        step = await self._db.run(questions.answer, user.id, question_id, sealed)
        self._decisions.notify()
        return step

    async def resume(self, ctx: RunContext) -> None:
        """Takes a run's open steps to their ends after a restart."""
        async with asyncio.TaskGroup() as group:
            for step in await self._db.run(steps.list_unfinished, ctx.run_id):
                if step.parent_id:  # the call that it is part of resumes it, or ends it
                    continue
                if step.kind == "tool":
                    group.create_task(self._resume_step(step, ctx, {}))
                else:
                    await record_outcome(self._request_for(step, ctx), Outcome("cancelled", step.result or ""))
        # Any step that is still open belongs to a workflow that has gone, or has been switched off.
        await self.abandon(ctx)

    async def abandon(self, ctx: RunContext) -> None:
        """Ends the steps that a stopped or failed run has left open."""
        for step in reversed(await self._db.run(steps.list_unfinished, ctx.run_id)):
            await record_outcome(self._request_for(step, ctx), _outcome_of_open(step))

    async def _resume_step(self, step: StepRow, ctx: RunContext, origins: Mapping[str, Origin]) -> Step:
        """Goes on with an open step: one that waited waits on, a read is repeated, and a sent write ends as unknown."""
        request = self._request_for(step, ctx, origins)
        if not has_inner_steps(step.server):
            await self._abandon_nested_calls(step.id, ctx)
        if step.question:  # the connection that asked it has gone, so no answer could reach the server
            await request.publish(questions.close, step.id)
        if step.may_have_written:
            return await record_outcome(request, unknown_outcome(_("Glassdesk restarted during this call.")))
        card = None
        if is_proposal(step.server) and await self._db.run(changes.exists, step.id):
            request = replace(request, change_id=step.id)  # it goes on where it was, also with a card of its own
        elif step.approval:
            # The card stays open, whatever the policy has become, and even if the server is slow to return.
            # The checks run once it has been decided.
            await self._refresh_shown_arguments(step, request)
            card = Approval.model_validate(step.approval)
            if step.status == "waiting" and card.change_id is None:
                await self._add_record_to(card, request)
        _outcome, ended = await self._run_pipeline(request, card)
        return ended

    async def _abandon_nested_calls(self, outer_id: str, ctx: RunContext) -> None:
        """Ends the calls that another had open when it broke off. If that one begins again, it makes its own."""
        for step in await self._db.run(steps.list_unfinished, ctx.run_id):
            if step.parent_id == outer_id:
                await record_outcome(self._request_for(step, ctx), _outcome_of_open(step))

    async def _refresh_shown_arguments(self, step: StepRow, request: Request) -> None:
        """Masks a waiting step's arguments anew, so that a card from before an upgrade shows all that cards show."""
        columns = await argument_columns(request.call.arguments, self._db)
        if step.status == "waiting" and columns["arguments"] != step.arguments:
            await request.publish(steps.restate, step.id, columns)

    async def _add_record_to(self, card: Approval, request: Request) -> None:
        """Lets a card from before an upgrade show its record and its attachments."""
        change_id = await self._pipeline.preview_for(request, card)
        if change_id:
            await request.publish(approvals.add_change_set, request.call.id, change_id)

    async def _run_pipeline(self, request: Request, card: Approval | None = None) -> tuple[Outcome, Step]:
        call = request.call
        attributes = {"gen_ai.tool.name": call.tool, "gen_ai.tool.call.id": call.id, "glassdesk.server": call.server}
        with traces.span("execute_tool", call.tool, attributes) as span:
            async with self._late_outcomes.settled_after(call):
                outcome = await self._pipeline.run(request, card)
            if is_proposal(call.server):
                await self._abandon_nested_calls(call.id, request.ctx)
            step = await self._late_outcomes.record(request, outcome)
            span.set_attribute("glassdesk.status", step.status)
            if step.status in ("error", "unknown"):
                traces.fail(span, step.status)
        return outcome, step

    def _request_for(self, step: StepRow, ctx: RunContext, origins: Mapping[str, Origin] | None = None) -> Request:
        arguments = self._db.vault.open(step.sealed_arguments)
        call = Call(step.server, step.tool, arguments, step.message_id, step.id, step.parent_id, origins or {})
        if step.kind == UNLISTED:  # it is only ever ended, so the call that made it does not matter
            call = replace(call, nesting=Nesting(call, arguments))
        return self._new_request(call, ctx)

    def _new_request(self, call: Call, ctx: RunContext) -> Request:
        return Request(call, ctx, self._db, self.catalogue, self._decisions, self._inboxes, self._call, self._pipeline)


def _outcome_of_open(step: StepRow) -> Outcome:
    if step.kind == "stage":
        return Outcome("cancelled", _("This was stopped."))
    return outcome_of_abandoned(step.may_have_written, step.server)
