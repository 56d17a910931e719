"""Puts the gate's stages in order. Each call passes them from top to bottom, between its two audit entries."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from glassdesk.core.builtin_servers import has_inner_steps
from glassdesk.core.changes import is_proposal
from glassdesk.core.steps import Approval, Outcome
from glassdesk.gate.masking import ResultMasking, mask_for_row
from glassdesk.gate.request import Check, Next, Request, Wrapper, chain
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
from glassdesk.gate.stages.rows import apply_standing_rule, look_up_once, refuse_unapproved
from glassdesk.gate.stages.validation import validate_arguments
from glassdesk.gate.stages.visibility import check_visibility
from glassdesk.toolbox.table_outlines import add_outline


@dataclass(frozen=True)
class Slots:
    """These are the places in the order that features fill. `wiring.py` says with what."""

    restrict_access: AccessRestriction
    standing_approval: Check
    inline_uploads: Wrapper


class WriteWatcher(Protocol):
    """A watcher makes each single write a change set of one row."""

    async def add_facts(self, request: Request) -> Request:
        """Reads the record, if a rule or a standing approval needs to know what it holds."""

    async def preview(self, request: Request) -> Request:
        """Reads and stores what a card shows of the record."""

    async def send(self, request: Request, proceed: Next) -> Outcome:
        """Checks the record once more, proceeds, and reads the record back."""


class Pipeline:
    def __init__(self, slots: Slots) -> None:
        self.watcher: WriteWatcher | None = None
        self._checks: list[Check] = [
            # These can refuse the call.
            partial(look_up_tool, slots.restrict_access),
            check_only_reads,
            check_visibility,
            check_masks,
            validate_arguments,
            self._add_facts,
            check_policy,
            check_attachments,
            check_room_for_write,
            # These decide whether a person is asked. A later one overrules an earlier one.
            ask_if_risky,
            slots.standing_approval,
            ask_if_secret_moves,
            ask_if_restored,
        ]
        # A change set has the room, the risks and the standing approval judged once, for all its rows.
        self._checks_of_rows: list[Check] = [
            partial(look_up_once, partial(look_up_tool, slots.restrict_access)),
            check_only_reads,
            check_visibility,
            check_masks,
            validate_arguments,
            check_policy,
            check_attachments,
            apply_standing_rule,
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
            self._check_and_read_back,
            Breakers().refuse_if_failing,
        ]
        self._send = chain(wrappers, partial(call_tool, self.check))
        self._mask_outcome = ResultMasking().mask_outcome

    async def run(self, request: Request, card: Approval | None = None) -> Outcome:
        """Takes a call to its outcome. `card` is an approval that it was already waiting for before a restart."""
        if card is None and not _is_under_way(request) and await step_mode.is_on(request):
            checked = await self.check(request)
            if isinstance(checked, Request):
                checked = await self._preview(checked)
            card = await step_mode.pause(request, checked)
        outcome = await self._check_ask_and_send(request, card)
        if request.call.row:
            return await mask_for_row(request, outcome)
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
            checked = await self.check(request)
            if isinstance(checked, Outcome):
                return checked
            request = checked
            if _is_under_way(request) or not approval.needs_asking(request):
                outcome = await self._send(request)
                return replace(outcome, verdict=outcome.verdict or request.verdict)
            if request.call.row:
                return refuse_unapproved(request)
            card = await approval.ask(await self._preview(request))

    async def check(self, request: Request) -> Request | Outcome:
        """Runs the checks in order, and stops at the first that refuses."""
        checks = self._checks_of_rows if request.call.row else self._checks
        for check in checks:
            checked = await check(request)
            if isinstance(checked, Outcome):
                return checked
            request = checked
        return request

    async def preview_for(self, request: Request, card: Approval) -> str | None:
        """Gives a change set to a write whose card is from before there were any, and returns the set's id."""
        checked = await self.check(request)
        if isinstance(checked, Outcome) or checked.verdict.approvers != card.approvers:
            return None
        return (await self._preview(checked)).change_id

    async def _add_facts(self, request: Request) -> Request:
        if self.watcher and _is_single_write(request):
            return await self.watcher.add_facts(request)
        return request

    async def _preview(self, request: Request) -> Request:
        if self.watcher and _is_single_write(request):
            return await self.watcher.preview(request)
        return request

    async def _check_and_read_back(self, request: Request, proceed: Next) -> Outcome:
        if self.watcher and _is_single_write(request):
            return await self.watcher.send(request, proceed)
        return await proceed(request)


def _is_single_write(request: Request) -> bool:
    if request.call.row or has_inner_steps(request.call.server):
        return False
    return request.is_write and not request.tool.is_private


def _is_under_way(request: Request) -> bool:
    """Tells whether the call is a proposal that a restart has interrupted, and which has been let through before."""
    return is_proposal(request.call.server) and request.change_id is not None
