"""Tells whether a write puts a secret back into the record and the field that it was read from.

No server says which arguments name a record, so this looks for agreement. In doubt the answer is no, and a person
is asked.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from glassdesk.core.tools import Arguments
from glassdesk.text.masking.findings import Finding
from glassdesk.text.masking.names import normalise, words_of


@dataclass(frozen=True)
class Place:
    field: str
    parent: str
    holder: str | None  # this field holds the text that the secret is part of
    syntax: str
    keys: dict[str, str]
    in_table: bool
    position: str
    # Several secrets may have the same field and keys, as two `password:` lines of one file do.
    count: int
    # This tells apart those of them that also have the same position.
    number: int


@dataclass(frozen=True)
class Access:
    """An access is a call, with the secret's place in its result or its arguments."""

    tool: str
    arguments: Mapping[str, str]
    place: Place


def places_of(findings: Sequence[Finding]) -> list[Place]:
    kinds = [(normalise(finding.field.name), *finding.field.keys.values()) for finding in findings]
    counts = Counter(kinds)
    seen: Counter[tuple[str, ...]] = Counter()
    places = []
    for finding, kind in zip(findings, kinds, strict=True):
        field = finding.field
        seen[*kind, field.position] += 1
        keys = {name: value[:200] for name, value in field.keys.items()}
        place = Place(
            field=field.name,
            parent=field.parent,
            holder=field.holder,
            syntax=field.syntax,
            keys=keys,
            in_table=field.in_table,
            position=field.position,
            count=counts[kind],
            number=seen[*kind, field.position],
        )
        places.append(place)
    return places


def plain_arguments(arguments: Arguments) -> dict[str, str]:
    """Returns the arguments that could name a record."""
    return {normalise(name): str(value)[:200] for name, value in arguments.items() if type(value) in (str, int)}


def is_same_place(read: Access, write: Access) -> bool:
    return _is_same_field(read, write) and _is_same_record(read, write)


def _is_same_field(read: Access, write: Access) -> bool:
    source = read.place
    target = write.place
    if normalise(source.field) != normalise(target.field):
        return False
    if source.number != target.number:
        return False
    if source.holder is None and target.holder is None:
        return source.count == target.count and (source.count == 1 or source.parent == target.parent)
    if source.position != target.position:
        return False
    if source.holder:
        return source.holder == target.holder
    # The whole result is written back as one argument, as a file is.
    return source.syntax == target.syntax and _is_about_the_same(read.tool, write.tool)


def _is_same_record(read: Access, write: Access) -> bool:
    known = {**read.arguments, **read.place.keys}
    named = {name: value for name, value in write.arguments.items() if name in read.arguments} | write.place.keys
    if not named:  # there may be only one such record, as there is of a server's settings
        return not known and not read.place.in_table and _is_about_the_same(read.tool, write.tool)
    row_id = read.place.keys.get("id") if read.place.in_table else None
    if row_id is not None:
        # The write must give the row's id, since any other value may be shared by many rows.
        if row_id not in named.values():
            return False
        # The row's name need not agree then, since it may be what the write changes.
        named = {name: value for name, value in named.items() if name.endswith("id") or name in read.arguments}
    return bool(named) and all(_agrees(name, value, known) for name, value in named.items())


def _agrees(name: str, value: str, known: Mapping[str, str]) -> bool:
    """Tells whether a write's value is the record's. A write's `user_id` may be the record's `id`."""
    if name in known:
        return value == known[name]
    return name.endswith("id") and value == known.get("id")


def _is_about_the_same(read_tool: str, write_tool: str) -> bool:
    """Tells whether the write is named after what was read, as write_file is after read_text_file."""
    things_read = {word.removesuffix("s") for word in words_of(read_tool)}
    return any(word.removesuffix("s") in things_read for word in words_of(write_tool)[-1:])
