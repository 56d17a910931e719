"""Waits for a person's decision. The approval is a row, so the wait survives a reload and a restart."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta

from glassdesk.core.bounds import look_through
from glassdesk.core.context import EVAL, UNATTENDED
from glassdesk.core.controls import Controls
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Origin, Outcome
from glassdesk.core.users import is_in
from glassdesk.gate.card_warnings import refusal_for
from glassdesk.gate.checks import CHECKS
from glassdesk.gate.origins import USER, is_by_model
from glassdesk.gate.provenance.tracing import files_to_read, origins_of
from glassdesk.gate.request import Leave, Next, Request, chain
from glassdesk.gate.stages.limits import Allowance
from glassdesk.store import accounts, approvals, records, sources, steps
from glassdesk.store.tables.runs import ApprovalRow, StepRow, new_id, now


async def approval(request: Request, proceed: Next) -> Outcome:
    if not needs_asking(request):
        outcome = await proceed(request)
        return outcome if outcome.verdict else replace(outcome, verdict=request.verdict)
    asked = await card_of(request)
    await request.publish(approvals.ask, request.call.id, asked, request.verdict)
    return await once_decided(asked, request, proceed)


async def card_of(request: Request) -> Approval:
    rule = await look_through(request.offer.rule_for, request.arguments)
    allowance = Allowance(request.offer, request.standing.controls)
    refusal = refusal_for(await allowance.check(request.db, request.ctx.user.id, request.call, counts=False))
    return Approval(
        id=new_id() if request.leave else request.call.id,
        approvers=request.verdict.approvers,
        expires_at=expiry(request.standing.controls),
        rule=str(rule) if rule and rule.policy == "ask" else "",
        warnings=[refusal, *request.warnings] if refusal else list(request.warnings),
        refusal=refusal,
        origins=request.leave.card.origins if request.leave else await _origins(request),
        simulated=request.is_simulated,
    )


def expiry(controls: Controls) -> datetime:
    return now() + timedelta(hours=controls.approval_hours)


def needs_asking(request: Request) -> bool:
    group, leave = request.verdict.approvers, request.leave
    if request.ctx.caller == EVAL and request.is_simulated:
        return False
    if leave is None or leave.card.is_only_a_pause:
        return request.verdict.policy == "ask"
    return bool(group) and (leave.approver.id == request.ctx.user.id or not is_in(group, leave.approver.groups))


async def once_decided(asked: Approval, request: Request, proceed: Next) -> Outcome:
    tell_inboxes = request.inboxes.notify if asked.approvers or request.ctx.caller in UNATTENDED else lambda: None
    tell_inboxes()
    decided = await request.wait_for_person(lambda session: approvals.decided(session, asked.id))
    tell_inboxes()
    if decided.decision != "approve":
        return Outcome("denied", _not_approved(asked, decided))

    await request.publish(steps.touch, request.call.id)
    step = await request.db.run(lambda session: session.get_one(StepRow, request.call.id))
    approver = accounts.as_user(await request.db.run(accounts.named, step.approved_by or ""))
    call = replace(request.call, arguments=request.db.vault.open(step.sealed_arguments))
    # While we waited, the switch or the policy may have changed, and the person may have edited the arguments.
    request = replace(request, call=call, leave=Leave(approver, Approval.model_validate(step.approval)), warnings=())
    return await chain([*CHECKS, approval], proceed)(request)


def _not_approved(asked: Approval, decided: ApprovalRow) -> str:
    if decided.decision == "expire":
        return _("Nobody decided on this in time, so nothing was done.")
    if asked.pause and not decided.reason:
        return _("%(name)s skipped this, so nothing was done.", name=decided.decided_by)
    rejected = _("%(name)s rejected this, so nothing was done.", name=decided.decided_by)
    return rejected + (" " + _("Reason: %(reason)s", reason=decided.reason) if decided.reason else "")


async def _origins(request: Request) -> dict[str, Origin]:
    if request.call.origins:
        return dict(request.call.origins)
    thread = await request.db.run(records.of_thread, request.ctx.user.id, request.ctx.thread_id)
    if not is_by_model(request.call, thread):
        return dict.fromkeys(request.arguments, USER)
    files = await request.db.run(sources.contents, request.ctx.user.id, files_to_read(thread))
    schema = request.offer.tool.schema
    return await asyncio.to_thread(origins_of, request.arguments, schema, thread, files, request.standing)
