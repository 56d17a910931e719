"""Makes the reads that give one target's record."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from glassdesk.core.record_lists import find_records
from glassdesk.core.tools import Arguments
from glassdesk.features.changes.readers.definitions import VALUE_MARK, Reader, ReaderLink
from glassdesk.features.changes.readers.fields import Fields, Record
from glassdesk.features.changes.readers.names import is_container
from glassdesk.features.changes.readers.places import put_at_path
from glassdesk.features.changes.readers.prose import find_prose_records
from glassdesk.features.changes.readers.replies import Search
from glassdesk.features.changes.readers.slots import find_slot, type_of
from glassdesk.features.changes.readers.targets import Target, spell_id
from glassdesk.gate.catalogue import AvailableTool

MAX_PAGES = 20
# A longer reply is searched in a thread.
SHORT_REPLY = 20_000

# This makes a read through the gate, and returns its whole text, or None if it failed.
MakeRead = Callable[[str, Arguments], Awaitable[str | None]]

# Nothing else may stand in a condition or in a list of fields, since a server may put those into a query.
_PLAIN_VALUE = re.compile(r"[\w@.-]+")


@dataclass(frozen=True)
class Reading:
    read: AvailableTool
    search: Search

    @property
    def _reader(self) -> Reader:
        return self.search.reader

    @property
    def _target(self) -> Target:
        return self.search.target

    def build_first_arguments(self) -> Arguments | None:
        """Returns the arguments of the read with which `fetch_record` begins, or None if it makes none."""
        return self._build_allowed_arguments(self._name_first_fields(), page=1)

    async def fetch_record(self, make_read: MakeRead) -> Record | None:
        """Returns the record. If the read gives only some fields by default, it is asked for the missing ones too."""
        first = await self._look_through_pages(self._name_first_fields(), make_read)
        slot = find_slot(self.read.tool, self._reader.fields_argument)
        if slot is None:
            return first
        wanted = self._name_wanted_fields()
        if slot.is_required:
            # Not every kind of record has a name, and asking for one that it lacks is an error.
            return first or await self._look_through_pages(["Id", *wanted], make_read)
        if first is None or not wanted or self._has_all_fields(first):
            return first
        further = await self._look_through_pages(["id", *wanted], make_read)
        return None if further is None else _merge(first, further)

    def _name_first_fields(self) -> list[str]:
        slot = find_slot(self.read.tool, self._reader.fields_argument)
        if slot and slot.is_required:
            return ["Id", "Name", *self._name_wanted_fields()]
        return []

    def _name_wanted_fields(self) -> list[str]:
        """Names the fields that stand in an object such as `values`. Other arguments are no fields of the record."""
        names = []
        for value in self._target.values:
            own = [name for name in value.names[:-1] if not is_container(name)] + [value.names[-1]]
            named = self._reader.fields.get(value.path, own[0])
            if len(value.place) > 1 and _PLAIN_VALUE.fullmatch(named):
                names.append(named)
        return names

    def _has_all_fields(self, record: Record) -> bool:
        fields = Fields(record, self.search.nouns)
        inner = [value for value in self._target.values if len(value.place) > 1]
        return all(fields.find(value.names, value.requested) for value in inner)

    async def _look_through_pages(self, fields: list[str], make_read: MakeRead) -> Record | None:
        last_text = None
        for page in range(1, MAX_PAGES + 1):
            arguments = self._build_allowed_arguments(fields, page)
            if arguments is None:
                return None
            text = await make_read(self._reader.tool, arguments)
            if text is None or text == last_text:
                return None
            if len(text) > SHORT_REPLY:
                record = await asyncio.to_thread(self.search.find_in, text)
            else:
                record = self.search.find_in(text)
            if record or not self._reader.page_argument:
                return record
            if len(text) <= SHORT_REPLY and not _lists_records(text):
                return None
            last_text = text
        return None

    def _build_allowed_arguments(self, fields: list[str], page: int) -> Arguments | None:
        arguments = self._build_arguments(fields, page)
        if arguments is None or self.read.verdict_on(arguments).policy != "allow":
            return None
        return arguments

    def _build_arguments(self, fields: list[str], page: int) -> Arguments | None:
        arguments: Arguments = {}
        given = self._target.ids | self._target.scopes
        for link in self._reader.links:
            if link.source and link.source not in given:
                continue
            value = given.get(link.source)
            if link.source and link.text and not _PLAIN_VALUE.fullmatch(spell_id(value)):
                return None
            put_at_path(arguments, link.argument, self._fill(link, value))
        if fields:
            names = list({name.lower(): name for name in fields}.values())
            takes_a_list = self._reader.fields_argument.endswith("[]")
            put_at_path(arguments, self._reader.fields_argument, names if takes_a_list else ",".join(names))
        if self._reader.page_argument:
            put_at_path(arguments, self._reader.page_argument, page)
        return arguments

    def _fill(self, link: ReaderLink, value: Any) -> Any:
        """Returns a link's value in the type that the read takes."""
        if link.text:
            value = link.text.replace(VALUE_MARK, spell_id(value))
        slot = find_slot(self.read.tool, link.argument)
        return as_type(value, type_of(slot.schema) if slot else "")


def as_type(value: Any, kind: str) -> Any:
    """Returns a plain value in a schema's type, where that loses nothing."""
    if kind == "string" and type(value) in (int, float):
        return spell_id(value)
    if kind in ("integer", "number") and isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]{0,15})", value):
        return int(value)
    if kind == "boolean" and value in ("true", "false"):
        return value == "true"
    return value


def _lists_records(text: str) -> bool:
    found = find_records(text)
    return bool(found and found.records) or bool(find_prose_records(text))


def _merge(usual: Record, further: Record) -> Record:
    merged = usual | further
    for name in usual.keys() & further.keys():
        if isinstance(usual[name], dict) and isinstance(further[name], dict):
            merged[name] = usual[name] | further[name]
    return merged
