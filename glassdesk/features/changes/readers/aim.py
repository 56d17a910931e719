"""Aims one write at its records: it reads them, and compares them with what the write requests."""

import hashlib
import json
from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool
from glassdesk.features.changes.readers.definitions import Inverse, Reader
from glassdesk.features.changes.readers.fields import Record
from glassdesk.features.changes.readers.finder import guess_keys
from glassdesk.features.changes.readers.matching import Match, Matcher
from glassdesk.features.changes.readers.places import close_json_texts, open_json_texts, put_at
from glassdesk.features.changes.readers.reading import MakeRead, Reading, as_type
from glassdesk.features.changes.readers.record_names import name_record
from glassdesk.features.changes.readers.replies import Search
from glassdesk.features.changes.readers.targets import Target, find_targets, spell_id
from glassdesk.features.changes.readers.tool_names import parse_name
from glassdesk.gate.catalogue import AvailableTool

# Each record of a write costs a read at the preview, at the check and at the read-back.
MAX_RECORDS = 200
NAMES_SHOWN = 3

Source = Literal["admin", "model", "schemas"]


@dataclass(frozen=True)
class Pairing:
    """A pairing is a write with its reader, as that stands for one user. If it has none, `reason` says why."""

    write: Tool
    reader: Reader | None = None
    read: AvailableTool | None = None
    source: Source | None = None
    reason: str = ""
    inverse: Inverse | None = None
    inverse_tool: Tool | None = None

    def aim(self, arguments: Arguments) -> "Aim":
        return Aim(self, arguments)

    @cached_property
    def keys(self) -> list[str]:
        return self.reader.keys if self.reader else guess_keys(self.write)

    @cached_property
    def matcher(self) -> Matcher:
        nouns = parse_name(self.write.name).nouns
        if self.reader:
            nouns = parse_name(self.reader.tool).nouns or nouns
        return Matcher(self.write, self.reader, nouns)


@dataclass(frozen=True)
class FieldChange:
    argument: str
    label: str
    # This is the name of the record, for a write that has several.
    record: str
    requested: Any
    now: Any
    is_read: bool
    is_same: bool
    is_proved: bool


@dataclass(frozen=True)
class Aim:
    """An aim is one call of a write.

    What it reads is its record, or `{"records": [...]}` if it has several. Its methods take that as it was given.
    """

    pairing: Pairing
    arguments: Arguments

    @cached_property
    def targets(self) -> list[Target]:
        reader = self.pairing.reader
        opened, _names = open_json_texts(self.arguments)
        return find_targets(opened, self.pairing.keys, reader.links if reader else [])

    @cached_property
    def keys(self) -> list[str]:
        """Returns a digest for each record. Writes of one server that have the same one aim at the same record."""
        tool = self.pairing.reader.tool if self.pairing.reader else self.pairing.write.name
        keys = []
        for target in self.targets:
            values = [*target.scopes.values(), *target.ids.values()]
            keys.append(hashlib.sha256(json.dumps([tool, *map(spell_id, values)]).encode()).hexdigest()[:32])
        return keys

    @property
    def can_read(self) -> bool:
        return not self.reason

    @property
    def reason(self) -> str:
        """Says why the record cannot be read, or returns empty text if it can."""
        if self.pairing.reader is None:
            return self.pairing.reason
        if not self.targets:
            return _("This call names no existing record, so there is nothing to read.")
        if len(self.targets) > MAX_RECORDS:
            return _("This call has more than %(n)d records, which is too many to read.", n=MAX_RECORDS)
        return ""

    @cached_property
    def readings(self) -> list[Reading]:
        """Returns the way to read each record. It is empty if they cannot be read."""
        reader, read = self.pairing.reader, self.pairing.read
        if reader is None or read is None or not self.can_read:
            return []
        return [Reading(read, Search(reader, target, self.pairing.matcher.nouns)) for target in self.targets]

    async def read(self, make_read: MakeRead) -> Record | None:
        """Reads the write's records, and returns None if not one of them was found."""
        records = [await reading.fetch_record(make_read) for reading in self.readings]
        if len(records) == 1:
            return records[0]
        return {"records": records} if any(records) else None

    def name(self, record: Record | None = None) -> str:
        names = [self._name(target, own) for target, (own,) in self.split(record)]
        if len(names) > NAMES_SHOWN:
            names[NAMES_SHOWN:] = ["…"]
        return ", ".join(names)

    def compare(self, record: Record | None, proofs: Collection[str] = ()) -> list[FieldChange]:
        """Lists what the write requests, beside what the record has. It is empty if the write names no record."""
        changes = []
        for target, (own,) in self.split(record):
            name = self._name(target, own) if len(self.targets) > 1 else ""
            for match in self.match_values(target, own):
                change = FieldChange(
                    argument=match.value.path,
                    label=match.label,
                    record=name,
                    requested=match.value.requested,
                    now=match.read(own),
                    is_read=match.field is not None,
                    is_same=own is not None and match.is_shown_in(own),
                    is_proved=match.proof in proofs,
                )
                changes.append(change)
        return changes

    def is_unchanged(self, record: Record | None, proofs: Collection[str]) -> bool:
        """Tells whether the write is known to change nothing: each of its values is proved, and already so."""
        for target, (own,) in self.split(record):
            matches = self.match_values(target, own)
            if own is None or not matches:
                return False
            if not all(match.proof in proofs and match.is_shown_in(own) for match in matches):
                return False
        return bool(self.targets)

    def find_stale(self, shown: Record | None, now: Record | None) -> list[str]:
        """Names the fields that the write sets, and that have changed since they were shown."""
        labels = []
        for target, (earlier, later) in self.split(shown, now):
            if earlier is not None:
                matches = self.match_values(target, earlier, later)
                labels += [match.label for match in matches if match.has_moved(earlier, later or {})]
            elif later is not None:  # one of the write's records has appeared
                labels.append(self._name(target, later))
        return list(dict.fromkeys(labels))

    def refreshed(self, shown: Record | None, now: Record | None) -> "Aim":
        """Returns this write with the version that each record has now, in arguments such as `SyncToken`."""
        fresh = {}
        for target, (earlier, later) in self.split(shown, now):
            for match in self.pairing.matcher.match(target, earlier, later):
                version = match.read(later)
                if match.role == "version" and version is not None and version != match.value.requested:
                    kind = "string" if isinstance(match.value.requested, str) else "integer"
                    fresh[match.value.place] = as_type(version, kind)
        if not fresh:
            return self
        arguments, json_names = open_json_texts(deepcopy(self.arguments))
        for place, version in fresh.items():
            put_at(arguments, place, version)
        return Aim(self.pairing, close_json_texts(arguments, json_names))

    def split(self, *readings: Record | None) -> Iterator[tuple[Target, list[Record | None]]]:
        """Yields each target with its own record in each of the readings."""
        for index, target in enumerate(self.targets):
            yield target, [self._pick(reading, index) for reading in readings]

    def match_values(self, target: Target, *records: Record | None) -> list[Match]:
        return [match for match in self.pairing.matcher.match(target, *records) if match.role == "value"]

    def _pick(self, reading: Record | None, index: int) -> Record | None:
        if reading is None or len(self.targets) == 1:
            return reading
        records = reading.get("records")
        if not isinstance(records, list) or len(records) != len(self.targets):
            return None
        record: Record | None = records[index]
        return record

    def _name(self, target: Target, record: Record | None) -> str:
        return name_record(target, record, self.pairing.matcher.nouns)
