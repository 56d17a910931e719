"""Step mode: waits before each call, and shows what the gate would do. It then does that, or whatever holds by then."""

from glassdesk.core.context import STEPPING
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Outcome, Pause, Verdict
from glassdesk.gate.checks import CHECKS
from glassdesk.gate.request import Next, Request, chain
from glassdesk.gate.stages.approval import approval, card_of, expiry, once_decided
from glassdesk.store import approvals, preferences
from glassdesk.store.tables.runs import RunRow


async def checks_and_approval(request: Request, proceed: Next) -> Outcome:
    """With a pause before them, in step mode."""
    ctx = request.ctx
    if ctx.mode not in STEPPING or await request.db.run(
        lambda session: session.get_one(RunRow, ctx.run_id).runs_to_end
    ):
        return await chain([*CHECKS, approval], proceed)(request)
    asked = await _foreseen(request)
    await request.publish(approvals.ask, request.call.id, asked, Verdict("ask", _("Step mode")))
    return await once_decided(asked, request, proceed)


async def _foreseen(request: Request) -> Approval:
    passed: list[Request] = []

    async def only_note(checked: Request) -> Outcome:
        passed.append(checked)
        return Outcome("ok", "")

    outcome, offered = await chain(CHECKS, only_note)(request), list(request.call.offered)
    if outcome.verdict:
        pause = Pause(offered=offered, policy="deny", rule=outcome.verdict.rule, refusal=outcome.result)
        return Approval(id=request.call.id, expires_at=expiry(await request.db.run(preferences.controls)), pause=pause)
    verdict = passed[0].verdict
    pause = Pause(offered=offered, policy=verdict.policy, rule=verdict.rule, approvers=verdict.approvers)
    return (await card_of(passed[0])).model_copy(update={"approvers": "", "pause": pause})
