"""Makes each call in step mode wait for its user first, on a card that shows what the gate would do with it."""

from glassdesk.core.context import STEPPING
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Outcome, Pause, Verdict
from glassdesk.gate.request import Request
from glassdesk.gate.stages.approval import expiry_for, make_card
from glassdesk.store import approvals, preferences
from glassdesk.store.tables.runs import RunRow


async def is_on(request: Request) -> bool:
    """Tells whether the run is in step mode, and its user has not chosen to let it run to its end."""
    if request.call.nesting:  # the call that makes it has paused already
        return False
    if request.ctx.mode not in STEPPING:
        return False
    runs_to_end = await request.db.run(lambda session: session.get_one(RunRow, request.ctx.run_id).runs_to_end)
    return not runs_to_end


async def pause(request: Request, checked: Request | Outcome) -> Approval:
    """Stores and shows the card. `checked` is what the checks have made of the request."""
    if isinstance(checked, Outcome):
        card = await _card_for_refused(request, checked)
    else:
        card = await _card_for_passed(checked)
    await request.publish(approvals.ask, request.call.id, card, Verdict("ask", _("Step mode")))
    return card


async def _card_for_refused(request: Request, refusal: Outcome) -> Approval:
    assert refusal.verdict
    shown = Pause(offered=list(request.call.offered), policy="deny", rule=refusal.verdict.rule, refusal=refusal.result)
    controls = await request.db.run(preferences.get_controls)
    return Approval(id=request.call.id, expires_at=expiry_for(controls), pause=shown)


async def _card_for_passed(request: Request) -> Approval:
    """Makes a card that the user decides alone. A second approver is asked afterwards, on a card of their own."""
    verdict = request.verdict
    offered = list(request.call.offered)
    shown = Pause(offered=offered, policy=verdict.policy, rule=verdict.rule, approvers=verdict.approvers)
    card = await make_card(request)
    return card.model_copy(update={"approvers": "", "pause": shown})
