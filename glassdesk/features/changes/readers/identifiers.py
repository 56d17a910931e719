"""Tells what an argument identifies, so that one tool's `id` can be matched with another's `customer_id`."""

from dataclasses import dataclass
from itertools import pairwise

from glassdesk.features.changes.readers.names import (
    CONTAINERS,
    ID_WORDS,
    KIND_WORDS,
    PATH_WORDS,
    TELLING_ID_WORDS,
    word_set,
    words_of,
)
from glassdesk.features.changes.readers.slots import Slot
from glassdesk.features.changes.readers.tool_names import ToolName

# `record_id` says no more than `id` does.
_ANYTHING = word_set("record object res resource or")
# Such arguments are as often a value to set as they are an identifier.
_WEAK_KINDS = word_set("name email code ref reference number no username login handle")


@dataclass(frozen=True)
class Identifier:
    slot: Slot
    # This is the last word of its name, such as "id" or "sku".
    kind: str
    # These nouns say what it identifies.
    owner: frozenset[str]
    # Its own name has those nouns. Otherwise they are those of its tool.
    is_explicit: bool

    @property
    def is_weak(self) -> bool:
        return self.kind in _WEAK_KINDS

    def is_same_as(self, other: "Identifier") -> bool:
        if self.kind != other.kind:
            return False
        if self.is_explicit and other.is_explicit:
            return self.owner == other.owner
        if self.kind in TELLING_ID_WORDS:
            return True
        return bool(self.owner & other.owner) or self._is_described_as(other) or other._is_described_as(self)

    def _is_described_as(self, other: "Identifier") -> bool:
        """Tells whether its description spells out the other's name, as "the entity names" does `entityName`."""
        if self.is_explicit or not other.is_explicit or len(other.owner) != 1:
            return False
        words = words_of(self.slot.description[:200])
        [owner] = other.owner
        return (owner, other.kind) in pairwise(words)


def as_identifier(slot: Slot, tool: ToolName) -> Identifier | None:
    """Returns what a slot identifies, or None if it looks like no identifier."""
    words = words_of(slot.name)
    if not words or not slot.can_identify or "enum" in slot.schema or words[0] == "new":
        return None
    if words[-1] not in ID_WORDS:
        is_named_after_record = set(words) <= tool.nouns and not slot.is_open and "id" in words_of(slot.description)
        return Identifier(slot, "id", frozenset(words), is_explicit=True) if is_named_after_record else None
    kind = words[-1]
    if kind == "name" and KIND_WORDS.intersection(words) - tool.nouns:  # `objectName` tells a kind of record
        return None
    owner = frozenset(words[:-1]) - _ANYTHING - ID_WORDS
    if kind in PATH_WORDS:
        kind = "path"
        owner -= {"file"}
    if not owner:
        parents = slot.path.rpartition(".")[0]
        owner = frozenset(words_of(parents)) - CONTAINERS - _ANYTHING
    return Identifier(slot, kind, owner or tool.nouns, is_explicit=bool(owner))
