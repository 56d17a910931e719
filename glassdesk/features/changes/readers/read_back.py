"""Judges a write by its record before and after: whether that shows it, what it proves, and what else changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from glassdesk.features.changes.readers.aim import Aim
from glassdesk.features.changes.readers.fields import Record
from glassdesk.features.changes.readers.matching import POSSIBLE_VERSION_NAMES, VERSION_NAMES, Match, label_field
from glassdesk.features.changes.readers.names import is_container, squash, word_set, words_of
from glassdesk.features.changes.readers.places import Place, find_fields, value_at
from glassdesk.features.changes.readers.sums import find_sign, is_sum
from glassdesk.features.changes.readers.tool_names import SETS, parse_name
from glassdesk.features.changes.readers.values import (
    as_decimal,
    is_empty,
    is_reordered,
    is_rounded,
    is_same_value,
    shows_value,
)

# Every write changes the fields that say when and by whom the record was last changed.
_STAMP_WORDS = word_set("updated modified edited lastmodifieddate modstamp")
_STAMP_NAMES = word_set("lastupdatetime updatetime writedate writeuid mtime lastupdate requestid")
# These go with the name of a choice, as in `{"id": "3", "name": "High"}`.
_CHOICE_PARTS = word_set("id color self iconurl")


@dataclass(frozen=True)
class Unasked:
    label: str
    before: Any
    after: Any


@dataclass
class ReadBack:
    # This is None if the records tell nothing about the write.
    shows: bool | None = None
    proved: set[str] = field(default_factory=set)
    refuted: set[str] = field(default_factory=set)
    unasked: list[Unasked] = field(default_factory=list)
    # No argument names these fields, but they moved by just the amount that the write adds or deducts.
    moved: list[Unasked] = field(default_factory=list)

    @property
    def has_changed_other_fields(self) -> bool:
        return bool(self.unasked or self.moved)


def judge(aim: Aim, before: Record | None, after: Record | None) -> ReadBack:
    back = ReadBack()
    verdicts: list[bool | None] = []
    for target, (earlier, later) in aim.split(before, after):
        if later is None:
            verdicts.append(None)
            continue
        matches = aim.match_values(target, earlier, later)
        verdicts.append(_is_shown(aim.pairing.write.name, matches, earlier, later))
        if earlier is not None:
            _weigh_fields(matches, earlier, later, back)
            for change in _find_unasked(matches, earlier, later, aim.pairing.matcher.nouns):
                is_meant = _is_by_its_amount(aim.pairing.write.name, matches, change)
                (back.moved if is_meant else back.unasked).append(change)
    if False in verdicts:
        back.shows = False
    elif verdicts and all(verdicts):
        back.shows = True
    back.proved -= back.refuted
    return back


def has_arrived(match: Match, record: Record) -> bool:
    """Tells whether the record shows the value. A server may sort a list of tags."""
    return match.is_shown_in(record) or is_reordered(match.read(record), match.value.requested)


def _is_shown(tool: str, matches: list[Match], before: Record | None, after: Record) -> bool | None:
    verb = parse_name(tool).verb
    if verb == "delete" and not matches and before == after:
        return False
    sign = find_sign(tool)
    read = [match for match in matches if match.field]
    for match in read:
        is_added = is_sum(sign, match.read(before), match.value.requested, match.read(after))
        if not (is_added or has_arrived(match, after)):
            return False
    if any(before is None or match.has_moved(before, after) for match in read):
        return True

    if not read or len(read) < len(matches):  # all that it would change is out of sight
        return None
    # The record had these values before. A setting asks for no more, but a refused credit of 5 onto 5 looks so too.
    if verb in SETS:
        return True
    if sign and any(as_decimal(match.value.requested) for match in read):
        return False
    return None


def _weigh_fields(matches: list[Match], before: Record, after: Record, back: ReadBack) -> None:
    """Notes what the write proves. If nothing moved, it may have been refused, which proves and refutes nothing."""
    took_effect = any(has_arrived(match, after) and match.has_moved(before, after) for match in matches)
    for match in matches:
        requested = match.value.requested
        if has_arrived(match, after):
            if took_effect and _only_setting_explains(match.read(before), requested):
                back.proved.add(match.proof)
        elif match.has_moved(before, after) and not is_rounded(match.read(after), requested):
            back.refuted.add(match.proof)


def _only_setting_explains(old: Any, requested: Any) -> bool:
    """Tells whether adding, subtracting or appending the requested value would have given something else."""
    if isinstance(old, bool):
        return isinstance(requested, bool)
    if is_empty(old) or (isinstance(old, str) and not old.strip()):
        return False
    amount = as_decimal(old)
    wanted = as_decimal(requested)
    if amount is not None:
        return amount != 0 and (wanted is None or amount - wanted != wanted)
    if isinstance(old, list) and isinstance(requested, list):  # adding to a set gives a list that has all it had
        return any(not any(shows_value(item, each) for each in requested) for item in old[:100])
    return True


def _find_unasked(matches: list[Match], before: Record, after: Record, nouns: frozenset[str]) -> Iterator[Unasked]:
    asked = [match.field for match in matches if match.field]
    places = dict.fromkeys(place for record in (before, after) for place, _value in find_fields(record))
    for place in places:
        old = value_at(before, place)
        new = value_at(after, place)
        if old == new or _is_bookkeeping(place) or any(_belongs_to(place, each) for each in asked):
            continue
        if not is_same_value(old, new):
            yield Unasked(label_field(tuple(map(str, place)), nouns), old, new)


def _is_by_its_amount(tool: str, matches: list[Match], change: Unasked) -> bool:
    """Tells whether a field has moved by an amount that names no field, as stock does by `deduct(quantity=2)`."""
    amounts = (match.value.requested for match in matches if match.field is None)
    return any(is_sum(find_sign(tool), change.before, amount, change.after) for amount in amounts)


def _belongs_to(place: Place, asked: Place) -> bool:
    depth = min(len(place), len(asked))
    if place[:depth] == asked[:depth]:
        return True
    is_beside = len(place) > 1 and place[:-1] == asked[:-1] and not is_container(str(place[-2]))
    return is_beside and squash(str(place[-1])) in _CHOICE_PARTS


def _is_bookkeeping(place: Place) -> bool:
    for name in map(str, place):
        if squash(name) in _STAMP_NAMES | VERSION_NAMES | POSSIBLE_VERSION_NAMES:
            return True
        if not _STAMP_WORDS.isdisjoint(words_of(name)):
            return True
    return False
