"""The only way to any tool, from any caller. A failure comes back as a step that the model can read."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from glassdesk.core.bounds import check_bounds, excess_of
from glassdesk.core.cleaning import storable
from glassdesk.core.concurrency import Signal
from glassdesk.core.context import RunContext, ToolSource
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.questions import Answer, Question, checked_answer
from glassdesk.core.steps import OPEN, Approval, Origin, Outcome, Step
from glassdesk.core.tools import WORKFLOWS, Arguments
from glassdesk.core.users import User
from glassdesk.gate.audit import record_intent, record_outcome
from glassdesk.gate.catalogue import AvailableTool, Catalogue
from glassdesk.gate.pipeline import Pipeline, Slots
from glassdesk.gate.redaction import argument_columns, unmasked
from glassdesk.gate.request import Call, Request
from glassdesk.gate.stages.execute import unknown
from glassdesk.gate.stages.placeholders import secrets_for
from glassdesk.gate.stages.validation import fit, out_of_bounds
from glassdesk.store import approvals, masks, questions, steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import RunRow, StepRow
from glassdesk.telemetry import traces
from glassdesk.text.masking.placeholders import put_back


class Gate:
    def __init__(self, db: Database, sources: Sequence[ToolSource], inboxes: Signal, slots: Slots) -> None:
        self.catalogue = Catalogue(db, sources)
        self._db, self._inboxes = db, inboxes
        self._decisions = db.bus.signal("decisions")
        self._pipeline = Pipeline(slots)

    async def list(self, user: User | None, server: str | None = None) -> Sequence[AvailableTool]:
        return self.catalogue.usable(await self.catalogue.access_of(user, server), user)

    async def call(self, call: Call, ctx: RunContext) -> Step:
        excess = excess_of(call.arguments)
        # Arguments past a limit are stored as empty text, which is also refused if a restart takes the step up again.
        request = self._request(replace(call, arguments="") if excess else call, ctx)
        await record_intent(request)
        if excess:
            return await record_outcome(request, out_of_bounds(excess))
        return await self._run(request)

    async def call_once(self, call: Call, ctx: RunContext) -> Step:
        """For a call whose id comes from its place in a workflow or routine, which a restart plays again."""
        if (step := await self._db.run(steps.replayed, call.id, call.server, call.tool)) is None:
            return await self.call(call, ctx)
        return await self._go_on(step, ctx, call.origins) if step.status in OPEN else Step.model_validate(step)

    async def decide(
        self,
        user: User,
        approval_id: str,
        decision: approvals.Decision,
        arguments: Arguments | None = None,
        reason: str | None = None,
    ) -> StepRow:
        edits = (
            await self._edits(user, approval_id, arguments) if decision != "reject" and arguments is not None else {}
        )
        if reason:
            reason = (await self._db.run(masks.masker)).mask_text(storable(reason))
        step = await self._db.run(approvals.decide, user, approval_id, decision, reason, edits)
        self._decisions.notify()
        return step

    async def question(self, user: User, question_id: str) -> Question:
        step = await self._db.run(questions.step_of, user.id, question_id)
        return Question.model_validate(step.question)

    async def answer(self, user: User, question_id: str, answer: Answer) -> StepRow:
        checked = checked_answer(await self.question(user, question_id), answer)
        step = await self._db.run(questions.answer, user.id, question_id, self._db.vault.seal(checked.model_dump()))
        self._decisions.notify()
        return step

    async def resume(self, ctx: RunContext) -> None:
        """After a restart. A workflow takes up its own steps."""
        async with asyncio.TaskGroup() as group:
            for step in await self._db.run(steps.unfinished, ctx.run_id):
                if step.parent_id:
                    continue
                if step.kind == "tool":
                    group.create_task(self._go_on(step, ctx, {}))
                else:
                    await record_outcome(self._request_for(step, ctx), Outcome("cancelled", step.result or ""))
        await self.abandon(ctx)  # those of a workflow that has gone, or been switched off

    async def abandon(self, ctx: RunContext) -> None:
        """Ends the steps that a stopped or failed run has left open."""
        for step in reversed(await self._db.run(steps.unfinished, ctx.run_id)):
            has_steps = step.kind == "stage" or step.server == WORKFLOWS
            stopped = Outcome(
                "cancelled", _("This was stopped.") if has_steps else _("This was stopped, and nothing was changed.")
            )
            lost = unknown(_("This was stopped after it had been sent."))
            await record_outcome(self._request_for(step, ctx), lost if step.may_have_written else stopped)

    async def _go_on(self, step: StepRow, ctx: RunContext, origins: Mapping[str, Origin]) -> Step:
        """A waiting step waits on, a read is repeated, and a sent write ends as unknown."""
        request = self._request_for(step, ctx, origins)
        if step.question:  # it went with the connection that asked it
            await request.publish(questions.close, step.id)
        if step.may_have_written:
            return await record_outcome(request, unknown(_("Glassdesk restarted during this call.")))
        if step.approval:  # it stands, whatever the policy has become, and even if the server is slow to return
            await self._show_afresh(step, request)
            return await self._run(request, Approval.model_validate(step.approval))
        return await self._run(request)

    async def _show_afresh(self, step: StepRow, request: Request) -> None:
        """A card that has waited through an upgrade must show all that today's cards show."""
        columns = await argument_columns(request.call.arguments, self._db)
        if step.status == "waiting" and columns["arguments"] != step.arguments:
            await request.publish(steps.restate, step.id, columns)

    async def _run(self, request: Request, card: Approval | None = None) -> Step:
        call = request.call
        names = {"gen_ai.tool.name": call.tool, "gen_ai.tool.call.id": call.id, "glassdesk.server": call.server}
        with traces.span("execute_tool", call.tool, names) as span:
            step = await record_outcome(request, await self._pipeline.run(request, card))
            span.set_attribute("glassdesk.status", step.status)
            if step.status in ("error", "unknown"):
                traces.fail(span, step.status)
        return step

    async def _edits(self, user: User, approval_id: str, edited: Arguments) -> dict[str, Any]:
        """An edit that is not valid is refused at once, and the approval stays open."""
        check_bounds(edited)
        step = await self._db.run(approvals.open_step, user, approval_id)
        before = exact if isinstance(exact := self._db.vault.open(step.sealed_arguments), dict) else {}
        arguments = unmasked(edited, step.arguments, before)
        arguments = await self._validate_edit(arguments, step)
        asked, by_editor = Approval.model_validate(step.approval), Origin(source="edit", title=user.name)
        asked.origins.update(
            {name: by_editor for name in before | arguments if arguments.get(name) != before.get(name)}
        )
        return await argument_columns(arguments, self._db) | {"approval": asked.model_dump(mode="json")}

    async def _validate_edit(self, arguments: Arguments, step: StepRow) -> Arguments:
        masker = await self._db.run(masks.masker)
        owner = await self._db.run(lambda session: session.get_one(RunRow, step.run_id).user_id)
        secrets = await secrets_for(arguments, owner, self._db)
        versions = self.catalogue.named(step.server, step.tool)
        arguments, problems = await fit(arguments, versions, lambda each: put_back(each, secrets, masker))
        if problems:
            masker = masker.with_secrets_of(arguments).with_known(secret.value for secret in secrets.values())
            raise Invalid(_("These arguments are not valid: %(problems)s", problems=masker.mask_text(problems)))
        return arguments

    def _request_for(self, step: StepRow, ctx: RunContext, origins: Mapping[str, Origin] | None = None) -> Request:
        arguments = self._db.vault.open(step.sealed_arguments)
        call = Call(step.server, step.tool, arguments, step.message_id, step.id, step.parent_id, origins or {})
        return self._request(call, ctx)

    def _request(self, call: Call, ctx: RunContext) -> Request:
        return Request(call, ctx, self._db, self.catalogue, self._decisions, self._inboxes)
