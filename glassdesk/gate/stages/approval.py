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
from glassdesk.gate.origins import USER, is_by_model
from glassdesk.gate.provenance.tracing import files_to_read, origins_of
from glassdesk.gate.request import GivenApproval, Request
from glassdesk.gate.stages.limits import Allowance
from glassdesk.store import accounts, approvals, records, sources, steps
from glassdesk.store.tables.base import new_id, now
from glassdesk.store.tables.runs import ApprovalRow, StepRow


async def ask(request: Request) -> Approval:
    """Stores the card, and shows it to those who may decide."""
    card = await card_of(request)
    await request.publish(approvals.ask, request.call.id, card, request.verdict)
    return card


async def card_of(request: Request) -> Approval:
    rule = await look_through(request.available.rule_for, request.arguments)
    allowance = Allowance(request.available, request.access.controls)
    refusal = refusal_for(await allowance.check(request.db, request.ctx.user.id, request.call, counts=False))
    return Approval(
        id=new_id() if request.approval else request.call.id,
        approvers=request.verdict.approvers,
        expires_at=expiry(request.access.controls),
        rule=str(rule) if rule and rule.policy == "ask" else "",
        warnings=[refusal, *request.warnings] if refusal else list(request.warnings),
        refusal=refusal,
        origins=request.approval.card.origins if request.approval else await _origins(request),
        simulated=request.is_simulated,
    )


def expiry(controls: Controls) -> datetime:
    return now() + timedelta(hours=controls.approval_hours)


def needs_asking(request: Request) -> bool:
    group, leave = request.verdict.approvers, request.approval
    if request.ctx.caller == EVAL and request.is_simulated:
        return False
    if leave is None or leave.card.is_only_a_pause:
        return request.verdict.policy == "ask"
    return bool(group) and (leave.approver.id == request.ctx.user.id or not is_in(group, leave.approver.groups))


async def wait_for_decision(request: Request, asked: Approval) -> Request | Outcome:
    """Returns the request with its approval and any edits, or the outcome of a call that was not approved."""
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
    given = GivenApproval(approver, Approval.model_validate(step.approval))
    return replace(request, call=call, approval=given, warnings=())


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
    schema = request.tool.schema
    return await asyncio.to_thread(origins_of, request.arguments, schema, thread, files, request.access)
