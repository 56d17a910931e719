"""Puts the gate's stages in order. Each call passes them from top to bottom, between its two audit entries."""

from dataclasses import dataclass, replace
from functools import partial

from glassdesk.core.steps import Approval, Outcome
from glassdesk.gate.masking import ResultMasking
from glassdesk.gate.request import Check, Request, Wrapper, chain
from glassdesk.gate.stages import approval, step_mode
from glassdesk.gate.stages.attachments import check_attachments
from glassdesk.gate.stages.breaker import Breakers
from glassdesk.gate.stages.cache import Cache
from glassdesk.gate.stages.escalation import ask_if_risky
from glassdesk.gate.stages.execute import call_tool
from glassdesk.gate.stages.limits import enforce_limits
from glassdesk.gate.stages.lookup import AccessRestriction, look_up_tool
from glassdesk.gate.stages.mock import simulate_if_mocked
from glassdesk.gate.stages.only_reads import check_only_reads
from glassdesk.gate.stages.placeholders import ask_if_secret_moves, check_masks, put_secrets_back
from glassdesk.gate.stages.policy import check_policy
from glassdesk.gate.stages.quota import check_room_for_write, enforce_room_for_result
from glassdesk.gate.stages.restored import ask_if_restored
from glassdesk.gate.stages.validation import validate_arguments
from glassdesk.toolbox.table_outlines import add_outline


@dataclass(frozen=True)
class Slots:
    """These are the places in the order that features fill. `wiring.py` says with what."""

    restrict_access: AccessRestriction
    standing_approval: Check
    inline_uploads: Wrapper


class Pipeline:
    def __init__(self, slots: Slots) -> None:
        self._checks: list[Check] = [
            # These can refuse the call.
            partial(look_up_tool, slots.restrict_access),
            check_only_reads,
            check_masks,
            validate_arguments,
            check_policy,
            check_attachments,
            check_room_for_write,
            # These decide whether a person is asked. A later one overrules an earlier one.
            ask_if_risky,
            slots.standing_approval,
            ask_if_secret_moves,
            ask_if_restored,
        ]
        # These stand around the call once it is allowed, the outermost first.
        wrappers: list[Wrapper] = [
            enforce_room_for_result,
            enforce_limits,
            simulate_if_mocked,
            Cache().answer_if_cached,
            put_secrets_back,
            slots.inline_uploads,
            Breakers().refuse_if_failing,
        ]
        self._send = chain(wrappers, partial(call_tool, self._check))
        self._mask_outcome = ResultMasking().mask_outcome

    async def run(self, request: Request, card: Approval | None = None) -> Outcome:
        """Takes a call to its outcome. `card` is an approval that it was already waiting for before a restart."""
        if card is None and await step_mode.is_on(request):
            card = await step_mode.pause(request, await self._check(request))
        outcome = await self._check_ask_and_send(request, card)
        outcome = await self._mask_outcome(request, outcome)
        if request.call.is_unlisted:
            return outcome
        tools = request.catalogue.named(request.call.server, request.call.tool)
        if not tools or isinstance(request.call.arguments, str):
            return outcome
        return await add_outline(outcome, tools[0], request.call.arguments)

    async def _check_ask_and_send(self, request: Request, card: Approval | None) -> Outcome:
        """Runs every check again after each wait, since the policy or the arguments may have changed meanwhile."""
        while True:
            if card is not None:
                decided = await approval.wait_for_decision(request, card)
                if isinstance(decided, Outcome):
                    return decided
                request = decided
            checked = await self._check(request)
            if isinstance(checked, Outcome):
                return checked
            request = checked
            if not approval.needs_asking(request):
                outcome = await self._send(request)
                return replace(outcome, verdict=outcome.verdict or request.verdict)
            card = await approval.ask(request)

    async def _check(self, request: Request) -> Request | Outcome:
        """Runs the checks in order, and stops at the first that refuses."""
        for check in self._checks:
            checked = await check(request)
            if isinstance(checked, Outcome):
                return checked
            request = checked
        return request
