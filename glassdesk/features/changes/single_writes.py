"""Makes each single write a change set of one row: its record is shown, checked at the commit, and read back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakValueDictionary

from glassdesk.core.changes import ChangeState, RowStatus
from glassdesk.core.context import SCHEDULE
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, make_refusal
from glassdesk.features.changes import queries
from glassdesk.features.changes.details import Notes, RowDetails
from glassdesk.features.changes.early_reads import describe_unread, guard_early_reads
from glassdesk.features.changes.outliers import Outliers
from glassdesk.features.changes.readers.aim import Aim
from glassdesk.features.changes.readers.fields import Record
from glassdesk.features.changes.readers.service import Readers
from glassdesk.features.changes.readers.undo import foresee_undo
from glassdesk.features.changes.records import Records
from glassdesk.gate.request import Next, Request
from glassdesk.gate.row_calls import RowCalls
from glassdesk.store.tables.changes import ChangeItemRow, ChangeSetRow


@dataclass(frozen=True)
class SingleWrites:
    """This is the gate's `WriteWatcher`."""

    readers: Readers
    # These are by run, server and record.
    _locks: WeakValueDictionary[tuple[str, str, str], asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def add_facts(self, request: Request) -> Request:
        is_measured = any(rule.tests_a_move for rule in request.available.rules)
        if not is_measured and request.ctx.caller != SCHEDULE:  # a standing approval may have bounds
            return request
        async with RowCalls(request).opened() as calls:
            records = await Records.of(request.tool, calls, self.readers, None)
            details = _details_of(request)
            aim = records.pairing.aim(details.exact_arguments)
            record, _why_not = await _read_early(records, aim, details)
        return replace(request, facts=records.find_facts(aim, record, 1))

    async def preview(self, request: Request) -> Request:
        async with RowCalls(request).opened() as calls:
            records = await Records.of(request.tool, calls, self.readers, None)
            details = _details_of(request)
            aim = records.pairing.aim(details.exact_arguments)
            record, why_not = await _read_early(records, aim, details)
        records.show(aim, details, record)
        await _store(records, aim, details, "waiting", why_not)
        return replace(request, change_id=request.call.id)

    async def send(self, request: Request, proceed: Next) -> Outcome:
        calls = RowCalls(request)
        records = await Records.of(request.tool, calls, self.readers, None)
        details = _details_of(request)
        aim = records.pairing.aim(request.outgoing_arguments)
        async with self._taking_turns(request, aim), calls.opened():
            previewed = await _find_previewed(records, aim) or details
            shown = previewed.shown
            details.absence = previewed.absence
            found = await records.read(aim, details)
            records.show(records.pairing.aim(details.exact_arguments), details, shown or found.record)
            held = records.hold_back(aim, details, shown, found)
            await calls.commits.commit()
            await _store(records, aim, details, "applying", aim.reason)
            if held:
                return replace(_outcome_of_held(*held), row=await records.make_ending(1, held[0], details))

            if shown is not None:  # otherwise the caller's own version is the only guard that the write has
                aim = aim.refreshed(shown, found.record)
                request = replace(request, filled_arguments=aim.arguments)
            outcome = await proceed(request)
            if outcome.status != "ok":
                return outcome
            status = await records.read_back(aim, details)
            return replace(outcome, row=await records.make_ending(1, status, details))

    @asynccontextmanager
    async def _taking_turns(self, request: Request, aim: Aim) -> AsyncIterator[None]:
        """Lets a run's writes to one record go one at a time, since each would take the other's change for its own."""
        keys = set(aim.keys) if aim.can_read else set()
        async with AsyncExitStack() as held:
            for key in sorted(keys):
                lock = self._locks.setdefault((request.ctx.run_id, request.call.server, key), asyncio.Lock())
                await held.enter_async_context(lock)
            yield


def _details_of(request: Request) -> RowDetails:
    details = RowDetails(request.arguments, is_simulated=request.is_simulated)
    if request.secrets:
        details.exact = request.put_secrets_back(request.arguments)
        details.secrets = [secret.value for secret in request.secrets.values()]
    return details


async def _read_early(records: Records, aim: Aim, details: RowDetails) -> tuple[Record | None, str]:
    """Reads the record before anyone has approved the write. Returns it, or else why it was not read."""
    if not aim.can_read:
        return None, aim.reason
    request = records.calls.request
    may_read = None if request.approval else await guard_early_reads(request, records.pairing, request.arguments)
    found = await records.read(aim, details, may_read)
    details.absence = found.absence
    if found.record is not None:
        return found.record, ""
    if found.was_barred:
        return None, describe_unread()
    return None, _("The record could not be read, or does not exist.")


async def _find_previewed(records: Records, aim: Aim) -> RowDetails | None:
    """Returns the row as its card showed it, unless there was none, or an edit has aimed it at another record."""
    request = records.calls.request
    if request.approval is None:
        return None
    row = await request.db.run(queries.find_row, request.call.id, 1)
    if row is None:  # its card is from before there were change sets
        return None
    previewed = RowDetails.open(row.sealed, request.db.vault)
    is_same_record = records.pairing.aim(previewed.exact_arguments).keys == aim.keys
    return previewed if is_same_record else None


async def _store(records: Records, aim: Aim, details: RowDetails, state: ChangeState, no_reader: str) -> None:
    request = records.calls.request
    ctx = request.ctx
    undo = foresee_undo(aim, details.shown, records.proofs)
    notes = Notes(no_reader=no_reader, undo=undo, is_simulated=details.is_simulated)
    notes.may_be_a_lookup = request.tool.is_effect_unknown and records.pairing.reader is None
    of_run: dict[str, Any] = {"user_id": ctx.user.id, "run_id": ctx.run_id, "thread_id": ctx.thread_id}
    change = ChangeSetRow(
        id=request.call.id,
        server=request.call.server,
        tool=request.call.tool,
        kind="single",
        state=state,
        notes=notes.model_dump(mode="json"),
        **of_run,
    )
    outliers = Outliers()
    outliers.add(1, aim, details)
    row = ChangeItemRow(
        change_id=change.id,
        number=1,
        name=request.masker.with_known(details.secrets).mask_text(aim.name(details.shown)),
        approvers=request.verdict.approvers.casefold(),
        sealed=await details.seal(request.db.vault),
        stands_out=bool(outliers.find_numbers()),
        is_unread=aim.can_read and details.shown is None,
    )
    await request.db.run(queries.put_single, ctx, change, row)


def _outcome_of_held(status: RowStatus, result: str) -> Outcome:
    if status == "unchanged":
        return Outcome("ok", result, changed_nothing=True)
    return make_refusal(_("Check before sending"), result)
