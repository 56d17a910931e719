"""Joins each value of a write with the field of the record that answers to it."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from glassdesk.core.tools import Tool, label
from glassdesk.features.changes.readers.definitions import Reader
from glassdesk.features.changes.readers.fields import Fields, Record
from glassdesk.features.changes.readers.names import MODE_NAMES, is_container, is_kind_name, squash, word_set, words_of
from glassdesk.features.changes.readers.places import Place, value_at
from glassdesk.features.changes.readers.replies import TEXT_FIELD
from glassdesk.features.changes.readers.slots import is_required_at, schema_at
from glassdesk.features.changes.readers.targets import Target, Value
from glassdesk.features.changes.readers.values import as_decimal, is_same_value, shows_value

VERSION_NAMES = word_set(
    "synctoken etag odataetag ifmatch lockversion rowversion recordversion resourceversion expectedversion "
    "currentversion expectedrevision editsequence concurrencytoken"
)
# Such an argument may also be a value to set, as a product's version is.
POSSIBLE_VERSION_NAMES = word_set("version revision rev sha")
_TEXT_ARGUMENTS = word_set("content contents text body data filecontent newcontent")
# In a typed property such as `{"Price": {"number": 5}}`, these are not part of the field's name.
_TYPE_NAMES = word_set("number title richtext select multiselect checkbox url value")

# A mode says how the write works, a version guards it, and a reason only explains it. None of them is set.
Role = Literal["value", "version", "mode", "reason"]


@dataclass(frozen=True)
class Match:
    value: Value
    field: Place | None
    role: Role
    label: str
    # This names the proof that the argument sets this field.
    proof: str
    # A whole text is compared letter by letter.
    is_exact: bool
    # It has no field and few possible values, so it may change how the write works.
    is_a_switch: bool

    def read(self, record: Record | None) -> Any:
        return value_at(record, self.field) if self.field else None

    def is_shown_in(self, record: Record) -> bool:
        if self.field is None:
            return False
        if self.is_exact:
            return bool(self.read(record) == self.value.requested)
        return shows_value(self.read(record), self.value.requested)

    def has_moved(self, earlier: Record, later: Record) -> bool:
        if self.is_exact:
            return bool(self.read(earlier) != self.read(later))
        return not is_same_value(self.read(earlier), self.read(later))


@dataclass(frozen=True)
class Matcher:
    write: Tool
    reader: Reader | None
    nouns: frozenset[str]

    def match(self, target: Target, *records: Record | None) -> list[Match]:
        """Matches a target's values. A field may be missing from one reading, since servers omit empty ones."""
        known = [record for record in records if record]
        lookups = [Fields(record, self.nouns) for record in known]
        places = [self._find_field(value, lookups) for value in target.values]
        switches = [self._is_a_switch(value, place) for value, place in zip(target.values, places, strict=True)]
        manner = _describe_manner(target, [value for value, is_a in zip(target.values, switches, strict=True) if is_a])
        return [
            Match(
                value,
                place,
                self._tell_role(value, place, known, is_alone=len(target.values) == 1),
                label_field(value.names, self.nouns),
                proof=name_proof(value.path, place or (), manner),
                is_exact=place == (TEXT_FIELD,) and self._reads_a_text,
                is_a_switch=is_a_switch,
            )
            for value, place, is_a_switch in zip(target.values, places, switches, strict=True)
        ]

    @property
    def _reads_a_text(self) -> bool:
        return self.reader is not None and self.reader.reply in ("text", "record or text")

    def _find_field(self, value: Value, lookups: list[Fields]) -> Place | None:
        named = self._find_named_field(value)
        if named == "":
            return None
        spellings = [value.names]
        if named:
            spellings = [(named,), tuple(named.split("."))]
        elif self._reads_a_text and squash(value.path) in _TEXT_ARGUMENTS and isinstance(value.requested, str):
            spellings.append((TEXT_FIELD,))
        elif squash(value.names[-1]) in VERSION_NAMES:
            spellings += [("version",), ("etag",), ("revision",)]
        for names in spellings:
            for fields in lookups:
                found = fields.find(names, value.requested)
                if found:
                    return found
        return None

    def _find_named_field(self, value: Value) -> str | None:
        """Returns the field that the reader names for a value: "" if it has none, and None if the reader is silent."""
        if self.reader is None:
            return None
        for path, field in self.reader.fields.items():
            is_inside = value.path.startswith(f"{path}.") or path.startswith(f"{value.path}[]")
            if path.removesuffix("[]") == value.path or (is_inside and not field):
                return field
        return None

    def _is_a_switch(self, value: Value, field: Place | None) -> bool:
        if squash(value.path) in MODE_NAMES:
            return True
        has_few_values = isinstance(value.requested, bool) or "enum" in schema_at(self.write.schema, value.place)
        return field is None and has_few_values

    def _tell_role(self, value: Value, field: Place | None, records: list[Record], is_alone: bool) -> Role:
        name = squash(value.names[-1])
        if name in VERSION_NAMES:
            return "version"
        if field is None:
            if squash(value.path) in MODE_NAMES:
                return "mode"
            return "reason" if words_of(value.path) == ("reason",) else "value"
        if (
            name in POSSIBLE_VERSION_NAMES
            and not is_alone
            and self._repeats_version(value, value_at(records[0], field))
        ):
            return "version"
        return "value"

    def _repeats_version(self, value: Value, stored: Any) -> bool:
        """Tells whether an argument gives the record's version as it is, or as it was: a required count behind it."""
        if is_same_value(stored, value.requested):
            return True
        present = as_decimal(stored)
        is_behind = type(value.requested) is int and present is not None and value.requested < present
        return is_behind and is_required_at(self.write.schema, value.place)


@lru_cache(1000)
def name_proof(argument: str, field: Place, manner: tuple[str, ...]) -> str:
    """Names a proof by its argument, and by a digest of the rest, which may hold values that a user gave."""
    digest = hashlib.sha256(json.dumps([argument, field, manner]).encode()).hexdigest()
    return f"{digest[:32]} {argument[:200]}"


def argument_of(proof: str) -> str:
    return proof.partition(" ")[2]


@lru_cache(1000)
def label_field(names: tuple[str, ...], nouns: frozenset[str]) -> str:
    """Returns a field's name for people, without the objects that only wrap it."""
    parents = [name for name in names[:-1] if not is_container(name) and not set(words_of(name)) <= nouns]
    own = [*parents, names[-1]]
    for index, name in enumerate(own[1:], start=1):
        if squash(name) in _TYPE_NAMES:
            own = own[:index]
            break
    return " · ".join(map(label, own))


def _describe_manner(target: Target, switches: list[Value]) -> tuple[str, ...]:
    """Lists what a proof depends on beside the tool: that `mode: set` sets a field says nothing of `mode: add`."""
    kinds = [f"{path}={value}" for path, value in target.scopes.items() if is_kind_name(path)]
    options = [each for each in target.options if squash(each.path) in MODE_NAMES or isinstance(each.requested, bool)]
    return tuple(sorted(kinds + [f"{each.path}={each.requested}" for each in switches + options]))
