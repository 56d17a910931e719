"""Stands by a running call: shows its progress and log in the step, and puts its questions to the person."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from glassdesk.core.concurrency import stop
from glassdesk.core.context import Reading, Series
from glassdesk.core.i18n import _
from glassdesk.core.questions import Answer, Question
from glassdesk.core.steps import Approval, Outcome, Verdict
from glassdesk.core.tools import Arguments, Withdrawn
from glassdesk.gate.nested_reads import NestedReads
from glassdesk.gate.request import Check, Request, SetUp
from glassdesk.gate.stages.approval import needs_asking, notify_inboxes
from glassdesk.store import approvals, questions, steps
from glassdesk.store.publishing import notify
from glassdesk.store.tables.runs import ApprovalRow
from glassdesk.text.masking.masker import Masker

LOG_LINES = 50
LINE_LENGTH = 300
NOTE_SECONDS = 0.25
QUESTION_SECONDS = 15 * 60


async def record_sending(request: Request) -> None:
    """Marks a write as sent before it is sent, so that a restart never repeats it. A private write is not marked.

    The call of a change set's row has its first audit entry stored here too, since it shares that commit.
    """
    row = request.call.row
    if row:
        if request.is_write:
            row.is_sent = True
            row.sent_arguments = request.outgoing_arguments
            row.commits.mark_sent(request.call.id, request.call.server)
        if row.before_sending:
            await row.before_sending()
        if request.is_write or not row.is_on_record:
            await row.commits.commit()
    elif request.is_write and not request.tool.is_private:
        await request.db.run(
            steps.mark_sent, request.ctx, request.call.id, request.verdict, request.tool.is_effect_unknown
        )


class RunningCall:
    """A running call is the `CallContext` that the gate gives to a tool."""

    def __init__(self, request: Request, masker: Masker, check: Check) -> None:
        self.user = request.ctx.user
        self.ctx = request.ctx
        self.step_id = request.call.id
        self.request = request
        self._masker = masker
        self._check = check
        self._log: deque[str] = deque(maxlen=LOG_LINES)
        self._progress: float | None = None
        self._has_unshown_notes = False
        self._showing: asyncio.Task[None] | None = None
        self._asking: set[asyncio.Task[Answer]] = set()
        self._changing_step = asyncio.Lock()
        self._is_open = False
        self.has_asked = False
        self.nested_reads = NestedReads(request)
        self.exchange: list[dict[str, Any]] = []

    @asynccontextmanager
    async def opened(self) -> AsyncIterator["RunningCall"]:
        """Takes notes and questions while the block runs. Any that come later cannot change the step."""
        self._is_open = True
        try:
            yield self
        finally:
            self._is_open = False
            if self._showing or self._asking:
                await stop(self._showing, *self._asking)
        await self._show()

    async def sending_again(self) -> None:
        """Marks a write as sent again. If the call has waited for a person meanwhile, it is checked again first."""
        if not self.has_asked:
            await record_sending(self.request)
            return
        if self.request.call.row:
            self.request.call.row.set_up = SetUp()
        checked = await self._check(self.request)
        # It is withdrawn if it would now be refused, need an approval, or be simulated.
        if isinstance(checked, Outcome) or needs_asking(checked) or checked.is_simulated:
            raise Withdrawn(_("an admin changed what is allowed while it waited"))
        await record_sending(checked)

    def note(self, line: str = "", progress: float | None = None) -> None:
        if not self._is_open or self.request.call.row:
            return
        if line:
            # More is masked than is shown, so that a secret which the cut goes through is still recognised.
            masked = self._masker.mask_text(line[: LINE_LENGTH * 10])
            self._log.append(masked[:LINE_LENGTH])
        if progress is not None:
            self._progress = progress
        self._has_unshown_notes = True
        if self._showing is None or self._showing.done():
            self._showing = asyncio.create_task(self._keep_showing())

    @property
    def is_witnessed(self) -> bool:
        return not self.request.call.is_unlisted

    def witness(self, message: dict[str, Any]) -> None:
        if self.is_witnessed:
            self.exchange.append(message)

    async def read(
        self,
        server: str,
        tool: str,
        arguments: Arguments,
        supplied: Sequence[Sequence[str]] = (),
        series: Series | None = None,
    ) -> Reading:
        return await self.nested_reads.read(server, tool, arguments, supplied, series or Series())

    async def tell(self, text: str) -> str:
        row = self.request.call.row
        if row:
            if text in row.told:
                return text
            row.told.add(text)
        await notify(self.request.db, self.ctx, self._masker.mask_text(text))
        return text

    async def show_card(self, card: Approval, rule: str) -> None:
        """Makes the step wait for an approval that the call has drawn up itself."""
        await self._show()  # a note that came after the card would announce that a second time
        await self.request.publish(approvals.ask, self.step_id, card, Verdict("ask", rule))

    async def wait_for_card(self, card: Approval) -> ApprovalRow:
        """Returns the approval once it has been decided or has expired, and lets the step run again."""
        request = self.request
        notify_inboxes(request, card)
        decided = await request.wait_for_person(lambda session: approvals.check_decided(session, card.id))
        notify_inboxes(request, card)
        await request.publish(steps.go_on, self.step_id)
        return decided

    async def ask(self, question: Question) -> Answer:
        """Puts a question to the person, and returns their answer. It is cancelled if none comes in time.

        It waits in a task of its own, since a server's question arrives in a task that outlives the call.
        """
        if not self._is_open:
            return Answer(action="cancel")
        self.has_asked = True
        asking = asyncio.create_task(self._ask(question))
        self._asking.add(asking)
        try:
            await asyncio.wait([asking], timeout=QUESTION_SECONDS)
        finally:
            await stop(asking)
        if asking.cancelled():
            return Answer(action="cancel")
        return asking.result()

    async def _ask(self, question: Question) -> Answer:
        request = self.request
        question = question.model_copy(update={"message": self._masker.mask_text(question.message)})
        async with self._changing_step:
            await request.show_step()
            try:
                await request.publish(questions.ask, self.step_id, question)
                sealed = await request.wait_for_person(
                    lambda session: questions.find_sealed_answer(session, question.id)
                )
            finally:
                await request.publish(questions.close, self.step_id)
        return Answer.model_validate(request.db.vault.open(sealed))

    async def _keep_showing(self) -> None:
        while self._has_unshown_notes:
            await self._show()
            await asyncio.sleep(NOTE_SECONDS)

    async def _show(self) -> None:
        async with self._changing_step:
            if self._has_unshown_notes:
                self._has_unshown_notes = False
                await self.request.publish(steps.note, self.step_id, list(self._log), self._progress)
