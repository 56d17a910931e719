"""Waits for a person's decision. The approval is a row, so the wait survives a reload and a restart."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from glassdesk.core.bounds import look_through
from glassdesk.core.context import EVAL, UNATTENDED
from glassdesk.core.controls import Controls
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Origin, Outcome
from glassdesk.core.tools import title
from glassdesk.core.users import is_in_group
from glassdesk.gate.card_warnings import warning_of_excess
from glassdesk.gate.origins import USER, is_by_model
from glassdesk.gate.provenance.sources import files_to_read
from glassdesk.gate.provenance.tracing import trace_origins
from glassdesk.gate.request import GivenApproval, Request
from glassdesk.gate.source_warnings import name_values_from_sources
from glassdesk.gate.stages.limits import Allowance
from glassdesk.store import accounts, approvals, records, sources, steps
from glassdesk.store.tables.base import new_id, now
from glassdesk.store.tables.runs import ApprovalRow, StepRow


async def ask(request: Request) -> Approval:
    """Stores the card, and shows it to those who may decide."""
    card = await make_card(request)
    await request.show_step()
    await request.publish(approvals.ask, request.call.id, card, request.verdict)
    return card


async def make_card(request: Request) -> Approval:
    """Makes the card for a call that has passed the checks. It is not stored."""
    rule = await look_through(partial(request.available.rule_for, facts=request.facts), request.arguments)
    allowance = Allowance(request.available, request.access.controls)
    refusal = warning_of_excess(await allowance.preview(request.db, request.ctx.user.id, request.call))
    warnings = list(request.warnings)
    if refusal:
        warnings.insert(0, refusal)
    asking_rule = str(rule) if rule and rule.policy == "ask" else ""
    expires_at = expiry_for(request.access.controls)
    if request.approval is None:
        card_id = request.call.id
        origins = await _find_origins(request)
    else:  # this is a further card for the same call, and the last one knows which arguments were edited
        card_id = new_id()
        origins = request.approval.card.origins
    if request.source_warning and request.source_warning in warnings:
        place = warnings.index(request.source_warning)
        warnings[place] += " " + name_values_from_sources([name for name in origins if origins[name].untrusted])
    return Approval(
        id=card_id,
        approvers=request.verdict.approvers,
        expires_at=expires_at,
        rule=asking_rule,
        warnings=warnings,
        refusal=refusal,
        origins=origins,
        simulated=request.is_simulated,
        change_id=request.change_id,
    )


def expiry_for(controls: Controls) -> datetime:
    return now() + timedelta(hours=controls.approval_hours)


def needs_asking(request: Request) -> bool:
    """Tells whether a call that has passed the checks still lacks an approval."""
    if request.ctx.caller == EVAL and request.is_simulated:
        return False
    given = request.approval
    if given is None or given.card.is_only_a_pause:
        return request.verdict.policy == "ask"
    group = request.verdict.approvers
    if not group:
        return False
    # A rule that names a group is met only by a member of it, who is not the user that made the call.
    is_own_call = given.approver.id == request.ctx.user.id
    return is_own_call or not is_in_group(group, given.approver.groups)


async def wait_for_decision(request: Request, card: Approval) -> Request | Outcome:
    """Returns the request with its approval and any edits, or the outcome of a call that was not approved."""
    notify_inboxes(request, card)
    decided = await request.wait_for_person(lambda session: approvals.check_decided(session, card.id))
    notify_inboxes(request, card)
    if decided.decision != "approve":
        return Outcome("denied", explain_denial(card, decided))

    await request.publish(steps.touch, request.call.id)
    step = await request.db.run(lambda session: session.get_one(StepRow, request.call.id))
    approver = accounts.as_user(await request.db.run(accounts.get_by_name, step.approved_by or ""))
    # The arguments are read from the step, since the approver may have edited them.
    call = replace(request.call, arguments=request.db.vault.open(step.sealed_arguments))
    given = GivenApproval(approver, Approval.model_validate(step.approval))
    return replace(request, call=call, approval=given, warnings=())


def notify_inboxes(request: Request, card: Approval) -> None:
    """Refreshes the open inboxes, if the card is for a group or nobody watches its run."""
    if card.approvers or request.ctx.caller in UNATTENDED:
        request.inboxes.notify()


def explain_denial(card: Approval, decided: ApprovalRow) -> str:
    if decided.decision == "expire":
        return _("Nobody decided on this in time, so nothing was done.")
    if decided.decision == "withdraw":
        return _("%(name)s withdrew this, so nothing was done.", name=decided.decided_by)
    if card.pause and not decided.reason:
        return _("%(name)s skipped this, so nothing was done.", name=decided.decided_by)
    rejected = _("%(name)s rejected this, so nothing was done.", name=decided.decided_by)
    if decided.reason:
        return rejected + " " + _("Reason: %(reason)s", reason=decided.reason)
    return rejected


async def _find_origins(request: Request) -> dict[str, Origin]:
    """Finds where each argument came from, unless the caller has said so."""
    if request.call.origins:
        return dict(request.call.origins)
    thread = await request.db.run(records.load_thread, request.ctx.user.id, request.ctx.thread_id)
    if not is_by_model(request.call, thread):
        return dict.fromkeys(request.arguments, USER)
    files = await request.db.run(sources.read_contents, request.ctx.user.id, files_to_read(thread))
    schema = request.tool.schema
    origins = await asyncio.to_thread(trace_origins, request.arguments, schema, thread, files, request.access)
    nesting = request.call.nesting
    if nesting:
        of_outer = Origin(source=nesting.outer.id, title=title(nesting.outer.server, nesting.outer.tool))
        origins |= {path[0]: of_outer for path in nesting.supplied if len(path) == 1 and path[0] in request.arguments}
    return origins
