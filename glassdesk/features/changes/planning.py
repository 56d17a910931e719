"""Plans a change set: each row passes the gate's checks and has its record read. Nothing is sent."""

import asyncio
import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from glassdesk.core.call_facts import CallFacts
from glassdesk.core.changes import RowStatus
from glassdesk.core.errors import Conflict, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome
from glassdesk.features.changes import queries
from glassdesk.features.changes.details import Group, Notes, RowDetails
from glassdesk.features.changes.drafts import Draft, DraftRow
from glassdesk.features.changes.early_reads import describe_unread, guard_early_reads
from glassdesk.features.changes.lanes import Lanes
from glassdesk.features.changes.outliers import Outliers
from glassdesk.features.changes.readers.aim import Aim
from glassdesk.features.changes.readers.undo import Outlook, foresee_undo
from glassdesk.features.changes.records import Found, MayRead, Records
from glassdesk.features.changes.turns import IN_FLIGHT
from glassdesk.gate.conversion import convert_arguments
from glassdesk.gate.request import Request
from glassdesk.gate.stages.limits import Allowance, Excess
from glassdesk.store.tables.changes import ChangeItemRow

MAX_STORED_BYTES = 250_000_000
WARNINGS_SHOWN = 10
# So many rows are looked at together, and their reads share commits. Only `IN_FLIGHT` of them are at the server.
ROWS_AHEAD = 4 * IN_FLIGHT


@dataclass
class _Looked:
    """This is a row that has been checked and read, and not yet compared with the rows before it."""

    draft: DraftRow
    aim: Aim
    found: Found
    checked: Request | Outcome


class Planner:
    def __init__(self, draft: Draft, records: Records, show_progress: Callable[[float], None]) -> None:
        self.notes = Notes(
            named_reader=draft.named_reader, warnings=list(draft.warnings), is_by_inverse=draft.is_by_inverse
        )
        # This is cleared if any row would ask even under a standing approval.
        self.may_be_covered = True
        self.is_all_allowed = True
        self._draft = draft
        self._records = records
        self._request = records.calls.request
        self._show_progress = show_progress
        self._allowance = Allowance(draft.available, self._request.access.controls)
        self._tests_a_move = any(rule.tests_a_move for rule in draft.available.rules)
        self._may_read: MayRead | None = None
        self._at_server = asyncio.Semaphore(IN_FLIGHT)
        self._used_today = 0.0
        self._count = self._stored_bytes = self._real_rows = 0
        self._lanes = Lanes()
        self._outliers = Outliers()
        self._outlooks: set[Outlook] = set()
        self._digest = hashlib.sha256()

    async def plan(self) -> None:
        """Stores the rows, and fills in the notes."""
        request = self._request
        self._may_read = await guard_early_reads(request, self._records.pairing, self._draft.written)
        self._used_today = await self._allowance.measure_today(request.db, request.ctx.user.id)
        async for chunk in self._draft.chunks:
            rows = []
            for looked in await self._look_at_all(chunk):
                rows.append(await self._make_row(looked))
                await asyncio.sleep(0)  # so that other users' work goes on
            await request.db.run(queries.add_rows, request.ctx, rows)
            self._show_progress(self._count / self._draft.row_count)

        standing_out = await asyncio.to_thread(self._outliers.find_numbers)
        await request.db.run(queries.flag_rows, request.ctx, request.call.id, standing_out, self._lanes.list_shared())
        self.notes.digest = self._digest.hexdigest()
        self.notes.undo = _combine(self._outlooks)
        self.notes.is_simulated = bool(self.notes.groups) and not self._real_rows

    async def _look_at_all(self, chunk: list[DraftRow]) -> list[_Looked]:
        looked: dict[int, _Looked] = {}
        waiting = enumerate(chunk)

        async def work(rows: Iterator[tuple[int, DraftRow]]) -> None:
            with self._records.calls.commits.sharing():
                for index, row in rows:
                    looked[index] = await self._look_at(row)
                    await asyncio.sleep(0)

        # The first read goes alone, so that a server which wants its user to sign in asks only once.
        await work(iter([next(waiting)]))
        try:
            async with asyncio.TaskGroup() as group:
                for _worker in range(ROWS_AHEAD):
                    group.create_task(work(waiting))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [looked[index] for index in range(len(chunk))]

    async def _look_at(self, row: DraftRow) -> _Looked:
        details = row.details
        tool = self._draft.available.tool
        aim = self._records.pairing.aim(details.arguments)
        if row.empty_columns:
            empty = _(
                "This row has an empty cell, so it is not sent: %(columns)s.", columns=", ".join(row.empty_columns)
            )
            return _Looked(row, aim, Found(), Outcome("denied", empty))

        found = None
        facts = CallFacts(self._draft.row_count)
        if self._tests_a_move:
            aim = self._records.pairing.aim(convert_arguments(details.arguments, tool.schema))
            found = await self._read(aim, details)
            facts = self._records.find_facts(aim, found.record, self._draft.row_count)
        checked = await self._records.calls.check(tool.server, tool.name, details.arguments, facts)
        if isinstance(checked, Outcome):
            return _Looked(row, aim, found or Found(), checked)

        details.arguments = checked.arguments
        if checked.secrets:
            details.exact = checked.put_secrets_back(checked.arguments)
            details.secrets += [secret.value for secret in checked.secrets.values()]
        aim = self._records.pairing.aim(details.exact_arguments)
        return _Looked(row, aim, found or await self._read(aim, details), checked)

    async def _read(self, aim: Aim, details: RowDetails) -> Found:
        calls = self._records.calls
        announced = await self._records.announce(aim, self._may_read)
        try:
            if announced:
                await calls.commits.commit()
            async with self._at_server:
                found = await self._records.read(aim, details, self._may_read, announced)
        finally:
            calls.withdraw(announced)
        if found.is_server_away:  # a card without present values would pass for the best that can be had
            raise Conflict(_("The records could not be read, so nothing was proposed: %(cause)s", cause=found.trouble))
        return found

    async def _make_row(self, looked: _Looked) -> ChangeItemRow:
        self._count += 1
        aim, details, record = looked.aim, looked.draft.details, looked.found.record
        self._records.show(aim, details, record)
        self._digest.update(json.dumps(details.arguments, sort_keys=True).encode())
        masker = self._request.masker.with_known(details.secrets)
        status, result = self._judge(looked)
        details.absence = looked.found.absence

        approvers = ""
        is_unread = False
        if isinstance(looked.checked, Request):
            approvers = looked.checked.verdict.approvers.casefold()
            is_unread = aim.can_read and record is None
            if status == "planned":
                self._note_planned(looked, looked.checked)
        elif result:
            result = masker.with_secrets_of(details.arguments).mask_text(result)

        sealed = await details.seal(self._request.db.vault)
        self._stored_bytes += len(sealed)
        if self._stored_bytes > MAX_STORED_BYTES:
            raise TooLarge(_("These rows and their records take more than 250 MB: propose fewer at a time."))
        return ChangeItemRow(
            change_id=self._request.call.id,
            number=self._count,
            status=status,
            result=result,
            name=masker.mask_text(aim.name(record)),
            approvers=approvers,
            sealed=sealed,
            is_settled=status not in ("planned", "unchanged"),
            looks_done=details.is_simulated or _looks_done(details),
            source_number=looked.draft.source_number,
            has_empty_cell=bool(looked.draft.empty_columns),
            is_unread=is_unread,
        )

    def _judge(self, looked: _Looked) -> tuple[RowStatus, str | None]:
        if isinstance(looked.checked, Outcome):
            return "denied", looked.checked.result
        details = looked.draft.details
        follows_another = self._lanes.add(self._count, looked.aim.keys)
        if not follows_another:  # otherwise its record will be different by its turn
            expected = None if self._draft.is_by_inverse else details.undone_after
            held = self._records.hold_back(looked.aim, details, expected, looked.found)
            details.checked = None
            if held:
                return held

        used = self._allowance.add_to_today(self._used_today, details.arguments)
        if isinstance(used, Excess):
            return "denied", used.refusal
        self._used_today = used
        return "planned", None

    def _note_planned(self, looked: _Looked, checked: Request) -> None:
        details = looked.draft.details
        verdict = checked.verdict
        details.is_simulated = checked.is_simulated
        details.warnings += checked.warnings
        self._real_rows += not checked.is_simulated
        self.may_be_covered &= not checked.warnings
        self.is_all_allowed &= verdict.policy != "ask"

        group = self.notes.groups.setdefault(verdict.approvers.casefold(), Group(name=verdict.approvers))
        if verdict.policy == "ask" and not group.rule and checked.available.rule_for(checked.arguments, checked.facts):
            group.rule = verdict.rule
        group.warnings = list(dict.fromkeys([*group.warnings, *details.warnings]))[:WARNINGS_SHOWN]

        self._outliers.add(self._count, looked.aim, details)
        self._outlooks.add(foresee_undo(looked.aim, looked.found.record, self._records.proofs))
        if looked.found.was_barred:
            self.notes.no_reader = describe_unread()
        elif not looked.aim.can_read:
            self.notes.no_reader = looked.aim.reason


def _looks_done(details: RowDetails) -> bool:
    read = [field for field in details.fields if field["is_read"]]
    return bool(read) and all(field["is_same"] for field in read)


def _combine(outlooks: set[Outlook]) -> Outlook:
    if "unknown" in outlooks:
        return "unknown"
    if len(outlooks) > 1:
        return "partly"
    return next(iter(outlooks), "no")
