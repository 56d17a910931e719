"""Finds the record that was asked for in a read's reply, and never takes another record or a refusal for it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from glassdesk.core.i18n import _
from glassdesk.core.json_in_text import find_json
from glassdesk.features.changes.readers.definitions import Reader
from glassdesk.features.changes.readers.fields import Fields, Record
from glassdesk.features.changes.readers.names import (
    CONTAINERS,
    is_container,
    is_id_name,
    is_kind_name,
    last_name_of,
    squash,
    word_set,
    words_of,
)
from glassdesk.features.changes.readers.places import MAX_DEPTH
from glassdesk.features.changes.readers.prose import find_prose_records
from glassdesk.features.changes.readers.targets import Target, spell_id
from glassdesk.features.changes.readers.values import is_same_value

# A record that is a whole text has it in this field.
TEXT_FIELD = "content"
MAX_REFUSAL_LENGTH = 500

_OWN_IDS = word_set("id uuid guid gid key sku")
_ERROR_FIELDS = word_set("error errors message status code ok success found detail reason object")
_REFUSAL = re.compile(
    r"^\W*(error|failed|cannot|could not|unable)\b|not found|no such|does not exist|denied|enoent", re.IGNORECASE
)


def find_values(text: str) -> list[Any]:
    """Returns the objects and lists that stand in a text, but for empty lists."""
    return [value for value in find_json(text, float).values if value]


@dataclass(frozen=True)
class Search:
    """A search looks for one target's record in replies."""

    reader: Reader
    target: Target
    # These are the nouns in the names of the write and the read.
    nouns: frozenset[str]

    def find_in(self, text: str) -> Record | None:
        if self.reader.reply == "text":
            return self._as_text_record(text)
        values = find_values(text)
        record = self._choose([each for value in values for each in self._find_matches(value)])
        if record:
            return record
        if self.reader.reply == "record or text":
            return self._as_text_record(text)
        if not text.lstrip().startswith(("{", "[")):
            record = self._choose([each for each in find_prose_records(text) if self._is_the_record(each)])
        if record is None and self.reader.reply == "record" and len(values) == 1:
            return self._find_without_id(values[0])
        return record

    def _find_matches(self, value: Any, depth: int = 0) -> Iterator[Record]:
        if depth > MAX_DEPTH:
            return
        if isinstance(value, list):
            for item in value:
                yield from self._find_matches(item, depth + 1)
        elif isinstance(value, dict):
            if self._is_the_record(value):
                yield value
            is_a_record = any(self._find_ids(value, key) for key in self.target.ids) or "id" in value
            for name, inner in value.items():
                if len(value) == 1 and isinstance(inner, str):  # a wrapper may hold its JSON as a string
                    inner = find_values(inner)
                if not is_a_record or (self._is_wrapper(name) and isinstance(inner, dict)):
                    yield from self._find_matches(inner, depth + 1)

    def _is_wrapper(self, name: str) -> bool:
        return set(words_of(name)) <= self.nouns | CONTAINERS

    def _is_the_record(self, candidate: Record) -> bool:
        for key, wanted in self.target.ids.items():
            if not any(self._is_same_id(found, wanted) for found in self._find_ids(candidate, key)):
                return False
        if len(candidate) <= len(self.target.ids) or not self._is_in_scope(candidate):
            return False
        return not (_looks_like_error(candidate) and self._has_only_an_error(candidate))

    def _has_only_an_error(self, candidate: Record) -> bool:
        """Tells an error that repeats the id from the record of something that failed, such as a payment."""
        others = [name for name in candidate if squash(name) not in _ERROR_FIELDS]
        return len(others) <= len(self.target.ids) + len(self.target.scopes)

    def _find_ids(self, candidate: Record, key: str) -> list[Any]:
        """Returns the candidate's own identifiers that may answer to a key. A field of the key's very name decides."""
        named = self.reader.fields.get(key)
        plain = {squash(name): value for name, value in candidate.items() if type(value) in (str, int, float)}
        name = squash(named or last_name_of(key))
        if name in plain:
            return [plain[name]]
        words = words_of(last_name_of(key))
        kinds = [word for word in words if is_id_name(word)] or ["id"]
        if "id" in kinds or "identifier" in kinds:
            kinds += ["id", "uuid", "gid", "key"]
        if "key" in kinds:
            kinds.append("id")
        spellings = [owner + kind for kind in kinds for owner in ("", "record", *self.nouns)]
        return [plain[spelling] for spelling in spellings if spelling in plain]

    def _is_same_id(self, found: Any, wanted: Any) -> bool:
        """Compares two ids. A read by id may answer in another case, with a UUID's dashes, or with a global id."""
        one, other = spell_id(found), spell_id(wanted)
        if one == other or self.reader.reply == "list":
            return one == other
        if one.startswith("gid://") and one.endswith(f"/{other}"):
            return True
        if len(one.replace("-", "")) == 32:
            one, other = one.replace("-", ""), other.replace("-", "")
        return one.casefold() == other.casefold()

    def _is_in_scope(self, candidate: Record) -> bool:
        """Tells whether the candidate agrees with the read's other arguments, such as a warehouse."""
        plain = {squash(name): value for name, value in candidate.items() if type(value) in (str, int)}
        for path, wanted in self.target.scopes.items():
            name = last_name_of(path)
            found = plain.get(squash(name), wanted)
            if not is_kind_name(name) and str(found).casefold() != str(wanted).casefold():
                return False
        return True

    def _count_answers(self, candidate: Record) -> int:
        fields = Fields(candidate, self.nouns)
        return sum(fields.find(value.names, value.requested) is not None for value in self.target.values)

    def _choose(self, matches: list[Record]) -> Record | None:
        """Returns the record among those that have its id. If two differ in a field, nobody can tell which it is."""
        if len(matches) <= 1:
            return next(iter(matches), None)
        best = max(matches, key=lambda each: (self._count_answers(each), len(each)))
        for other in matches:
            if not all(is_same_value(best[name], other[name]) for name in best.keys() & other.keys()):
                return None
        return best

    def _find_without_id(self, value: Any) -> Record | None:
        """Takes the reply of a read by id that repeats no id, if it has all the fields that the write sets."""
        while isinstance(value, dict) and len(value) == 1 and self._wraps_an_object(value):
            (value,) = value.values()
        if not isinstance(value, dict) or _looks_like_error(value) or not self._is_in_scope(value):
            return None
        if any(self._find_ids(value, key) for key in self.target.ids) or not _OWN_IDS.isdisjoint(map(squash, value)):
            return None
        if not self.target.values or self._count_answers(value) < len(self.target.values):
            return None
        return value

    def _wraps_an_object(self, value: Record) -> bool:
        return all(
            isinstance(inner, dict) and (is_container(name) or name in self.nouns) for name, inner in value.items()
        )

    def _as_text_record(self, text: str) -> Record | None:
        # A server that declares its output refuses with `isError`, since a refusal would not fit that.
        may_refuse_in_text = self.reader.reply != "text"
        if may_refuse_in_text and len(text) < MAX_REFUSAL_LENGTH and _REFUSAL.search(text):
            return None
        ids = {last_name_of(key): value for key, value in self.target.ids.items()}
        return ids | {TEXT_FIELD: _restore_blank(text)}


def _restore_blank(text: str) -> str:
    """Returns a text as its server gave it. For a blank one, the toolbox shows its structured content or a note."""
    if text == _("The tool returned nothing."):
        return ""
    first_line, newline, rest = text.partition("\n")
    if newline and not rest.strip():
        with suppress(ValueError, RecursionError):
            if json.loads(first_line) in ({TEXT_FIELD: rest}, {"result": rest}):
                return rest
    return text


def _looks_like_error(candidate: Record) -> bool:
    if any(candidate.get(name) is False for name in ("ok", "success", "found")):
        return True
    has_error_status = str(candidate.get("status")).lower() in ("error", "not_found", "400", "403", "404", "500")
    return has_error_status or any(candidate.get(name) for name in ("error", "errors"))
