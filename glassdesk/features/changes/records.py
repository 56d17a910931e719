"""Reads a write's record through the gate, and judges the write by it. Single writes and rows of a set share this."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from glassdesk.core.bounds import is_small, look_through
from glassdesk.core.call_facts import CallFacts, PresentValue, find_places
from glassdesk.core.changes import RowEnding, RowStatus
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool
from glassdesk.features.changes.details import RowDetails
from glassdesk.features.changes.patience import Patience
from glassdesk.features.changes.readers.aim import Aim, Pairing
from glassdesk.features.changes.readers.definitions import NamedReader
from glassdesk.features.changes.readers.fields import Record
from glassdesk.features.changes.readers.read_back import judge
from glassdesk.features.changes.readers.service import Readers
from glassdesk.gate.row_calls import BegunCall, RowCalls
from glassdesk.store.audit.calls import RESULT_LENGTH
from glassdesk.text.masking.masker import Masker, serialise
from glassdesk.toolbox.results import whole_text_of

# A longer reply is not taken for a record, since a row keeps its record several times over.
MAX_REPLY_LENGTH = 2_000_000
# A row has the reads of this many of its records announced. Each of the others waits for a commit.
MAX_ANNOUNCED = 10

# This tells whether a read may be made with these arguments.
MayRead = Callable[[Arguments], Awaitable[bool]]


@dataclass
class Found:
    record: Record | None = None
    # This says why a read got no answer, if one did not. The record may then well exist.
    trouble: str = ""
    is_server_away: bool = False
    was_barred: bool = False  # the read was not made, since nobody has approved its words
    # This is set if the server answered without the record. A short text that seems to be a refusal could also be a
    # file's content, so each such text has a digest of its own.
    absence: str = ""


@dataclass
class Records:
    """These are the records that one write tool changes, as one user may read them."""

    calls: RowCalls
    readers: Readers
    pairing: Pairing
    proofs: frozenset[str]
    patience: Patience | None

    @staticmethod
    async def of(
        tool: Tool, calls: RowCalls, readers: Readers, patience: Patience | None, named: NamedReader | None = None
    ) -> "Records":
        pairing = await readers.find(calls.request.ctx.user, tool, named)
        return Records(calls, readers, pairing, await readers.read_proofs(pairing), patience)

    async def announce(self, aim: Aim, may_read: MayRead | None = None) -> list[BegunCall]:
        """Announces the reads that a later `read` will begin with. The caller withdraws any that are left."""
        announced = []
        for reading in aim.readings[:MAX_ANNOUNCED]:
            arguments = reading.build_first_arguments()
            if arguments is None or (may_read and not await may_read(arguments)):
                continue
            tool = reading.search.reader.tool
            announced.append(await self.calls.announce_read(self.pairing.write.server, tool, arguments))
        return announced

    async def read(
        self, aim: Aim, details: RowDetails, may_read: MayRead | None = None, announced: list[BegunCall] | None = None
    ) -> Found:
        """Reads the record, and adds the secrets in it to the row's."""
        server = self.pairing.write.server
        found = Found()
        texts = hashlib.sha256()

        async def make_read(tool: str, arguments: Arguments) -> str | None:
            if may_read and not await may_read(arguments):
                found.was_barred = True
                return None
            while True:
                if self.patience:
                    await self.patience.keep_pace()
                reply = await self.calls.read(server, tool, arguments, details.secrets, announced or [])
                if not (self.patience and await self.patience.wait_to_retry(reply)):
                    break
            details.secrets = list(dict.fromkeys(reply.row.secrets))
            if reply.outcome.status == "ok" and reply.row.exact:
                text = whole_text_of(reply.row.exact)
                if self.pairing.reader and self.pairing.reader.reply == "record or text":
                    texts.update(text.encode(errors="replace"))
                return text if len(text) <= MAX_REPLY_LENGTH else None
            has_server_answered = reply.outcome.duration_ms is not None and reply.outcome.failure is None
            if not has_server_answered:
                found.trouble = reply.outcome.result
                found.is_server_away = reply.is_worth_retrying
            return None

        found.record = await aim.read(make_read)
        if aim.can_read and found.record is None and not (found.trouble or found.was_barred):
            found.absence = texts.hexdigest()[:16]
        return found

    def show(self, aim: Aim, details: RowDetails, record: Record | None) -> None:
        """Notes what the card shows of the row."""
        details.shown = record
        details.fields = [vars(change).copy() for change in aim.compare(record, self.proofs)]

    def find_facts(self, aim: Aim, record: Record | None, row_count: int) -> CallFacts:
        present = {}
        set_places = []
        for target, (own,) in aim.split(record):
            for match in aim.match_values(target, own):
                set_places.append(match.value.place)
                if own is not None and match.field is not None:
                    present[match.value.place] = PresentValue(match.read(own), match.proof in self.proofs)
        if not present:
            return CallFacts(row_count)
        places = (place for place, _value in find_places(aim.arguments))
        keys = (place for place in places if not any(_is_on_one_path(place, each) for each in set_places))
        return CallFacts(row_count, present, frozenset(keys))

    def hold_back(
        self, aim: Aim, details: RowDetails, expected: Record | None, found: Found
    ) -> tuple[RowStatus, str] | None:
        """Returns the status and the result of a row that its check holds back, or None if it may be sent."""
        details.checked = found.record
        if aim.is_unchanged(found.record, self.proofs):
            return "unchanged", _("The record has these values already, so nothing was sent.")
        if expected is not None:
            return self.find_stale(aim, details, expected, found)
        if not details.absence or found.absence == details.absence:
            return None
        if found.trouble:
            return _describe_trouble(found.trouble)
        return "stale", _("Nothing was sent, as the record was not found before, and has since appeared or changed.")

    def find_stale(self, aim: Aim, details: RowDetails, expected: Record, found: Found) -> tuple[RowStatus, str] | None:
        trouble = found.trouble or aim.reason
        if trouble:
            return _describe_trouble(trouble)
        if found.record is None:
            return "stale", _("The record can no longer be found, so nothing was sent.")
        changed = aim.find_stale(expected, found.record)
        if not changed:
            return None
        self._note_values(aim, details, found.record, "found")
        return "stale", _("Nothing was sent, as this has changed meanwhile: %(fields)s.", fields=", ".join(changed))

    async def read_back(self, aim: Aim, details: RowDetails, announced: list[BegunCall] | None = None) -> RowStatus:
        """Judges a write that was sent with no error. `aim` has the arguments as they were sent."""
        if not details.fields or details.shown is None:
            details.fields = [vars(change).copy() for change in aim.compare(details.checked, self.proofs)]
        found = await self.read(aim, details, announced=announced)
        details.after = found.record
        back = judge(aim, details.checked, details.after)
        self.proofs = await self.readers.learn(self.pairing, self.proofs, back)
        details.unasked = [vars(each).copy() for each in back.unasked]
        details.moved = [vars(each).copy() for each in back.moved]
        if details.after is not None:
            self._note_values(aim, details, details.after, "after")
        # A reader that has proved itself finds a record that exists. Any other may just be the wrong one.
        is_missing = aim.can_read and details.checked is None and found.record is None and not found.trouble
        if is_missing and self.proofs:
            return "unconfirmed"
        if back.shows is None:
            return "sent"
        return "applied" if back.shows else "unconfirmed"

    async def make_ending(self, number: int, status: RowStatus, details: RowDetails) -> RowEnding:
        request = self.calls.request
        columns: dict[str, Any] = {"status": status, "changed_unasked": bool(details.unasked), "is_settled": True}
        columns["sealed"] = await details.seal(request.db.vault)
        logged = {"id": request.call.id, "row": number, "status": status, "before": None, "after": None}
        if details.checked is not None or details.after is not None:
            masker = (await self.calls.get_masker()).with_known(details.secrets)
            both = {"before": details.checked, "after": details.after}
            logged |= await look_through(lambda records: _mask_for_log(records, masker), both)
        return RowEnding(columns, logged)

    def _note_values(self, aim: Aim, details: RowDetails, record: Record, name: str) -> None:
        changes = {(change.record, change.argument): change for change in aim.compare(record, self.proofs)}
        by_order = list(changes.values()) if len(changes) == len(details.fields) else None
        for index, field in enumerate(details.fields):
            # A record's name may be among what the write changes, so the order is the better guide.
            change = by_order[index] if by_order else changes.get((field["record"], field["argument"]))
            if change:
                field |= {name: change.now, "is_proved": change.is_proved}


def _describe_trouble(trouble: str) -> tuple[RowStatus, str]:
    return "skipped", _("The record could not be read again, so nothing was sent: %(cause)s", cause=trouble)


def _is_on_one_path(one: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    depth = min(len(one), len(other))
    return one[:depth] == other[:depth]


def _mask_for_log(records: dict[str, Record | None], masker: Masker) -> dict[str, Any]:
    """Returns a small record whole. Of a large one the log gets the fields that have changed, each cut short."""
    masked: dict[str, Any] = masker.mask_value(records)
    if is_small(masked):
        return masked
    before = masked["before"] or {}
    after = masked["after"] or {}
    changed = [name for name in before | after if before.get(name) != after.get(name)][:50]
    return {when: record and {name: _cut(record.get(name)) for name in changed} for when, record in masked.items()}


def _cut(value: Any) -> Any:
    text = value if isinstance(value, str) else serialise(value)[2:-1]
    return value if len(text) <= RESULT_LENGTH else text[:RESULT_LENGTH] + "…"
