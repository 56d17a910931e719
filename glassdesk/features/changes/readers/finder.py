"""Proposes a write's reader from the names and schemas of its server's tools."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from glassdesk.core.arguments import properties_of
from glassdesk.core.tools import Tool
from glassdesk.features.changes.readers.definitions import VALUE_MARK, Reader, ReaderLink
from glassdesk.features.changes.readers.identifiers import Identifier, as_identifier
from glassdesk.features.changes.readers.names import CONTAINERS, KIND_WORDS, is_container, squash, word_set, words_of
from glassdesk.features.changes.readers.slots import Slot, slots_of, type_of
from glassdesk.features.changes.readers.tool_names import (
    ADDS,
    CREATES,
    GETS,
    LISTS,
    SETS,
    ToolName,
    find_prefix,
    parse_name,
)

# An optional argument that has one of these words says where the record is, so the read must be given it too.
_SCOPE_WORDS = KIND_WORDS | word_set(
    "base workspace tenant org organization branch namespace database schema sheet locale language environment "
    "project region warehouse store shop calendar cluster context"
)
_FIELD_LISTS = word_set("fields properties fieldnames columns select")
_PAGES = word_set("page pagenumber pageno")
_SEARCHES = word_set("query q search searchterm searchtext term keyword")
_CONDITIONS = word_set("where whereclause")


@dataclass(frozen=True)
class _Side:
    """A side is a write or a read, with what its name and its schema say."""

    tool: Tool
    name: ToolName
    slots: list[Slot]
    identifiers: list[Identifier]

    def owns(self, identifier: Identifier) -> bool:
        """Tells whether the identifier is that of the thing that the tool is named after."""
        return not identifier.is_explicit or identifier.owner <= self.name.nouns


def find_reader(write: Tool, reads: Sequence[Tool]) -> Reader | None:
    """Returns the likeliest reader among these reads, or None if none of them fits."""
    prefix = find_prefix([write, *reads])
    writing = _describe_write(write, prefix)
    if writing.name.verb in CREATES:
        return None
    ranked = []
    for read in reads:
        reading = _describe(read, prefix)
        reader = _pair(writing, reading) if _is_about_the_same(writing, reading) else None
        if reader:
            ranked.append((_rank(writing, reading, reader), reader))
    if not ranked:
        return None
    return max(ranked, key=lambda each: each[0])[1]


def guess_keys(write: Tool) -> list[str]:
    """Returns the arguments that seem to tell a write's record, for a write that has no reader."""
    writing = _describe_write(write, "")
    if writing.name.verb in CREATES:
        return []
    strong = [each for each in writing.identifiers if each.slot.is_required and not each.is_weak]
    return [each.slot.path for each in strong if each.slot.path.count("[]") <= 1]


def creates_a_record(write: Tool) -> bool:
    return parse_name(write.name).verb in CREATES


def _describe(tool: Tool, prefix: str) -> _Side:
    name = parse_name(tool.name, prefix)
    slots = slots_of(tool)
    identifiers = [as_identifier(slot, name) for slot in slots]
    return _Side(tool, name, slots, [each for each in identifiers if each])


def _describe_write(tool: Tool, prefix: str) -> _Side:
    """Describes a write. If that takes its whole record in one open object, the id is taken to be in there."""
    side = _describe(tool, prefix)
    identifiers = [each for each in side.identifiers if _may_be_the_key(each.slot, side)]
    if not any(side.owns(each) and not each.is_weak for each in identifiers):
        for slot in side.slots:
            if slot.is_open and slot.is_required and _is_named_after_record(slot.name, side):
                inner = Slot(f"{slot.path}.id", {}, is_required=True)
                identifiers.append(Identifier(inner, "id", side.name.nouns, is_explicit=False))
    return _Side(tool, side.name, side.slots, identifiers)


def _is_named_after_record(name: str, side: _Side) -> bool:
    return is_container(name) or set(words_of(name)) <= side.name.nouns


def _may_be_the_key(slot: Slot, side: _Side) -> bool:
    """Tells whether a slot belongs to the record itself, and not to one of its parts, such as an invoice's lines."""
    if "[]" not in slot.path:
        return True
    has_own_id_outside = any(
        side.owns(each) and each.slot.is_required and not each.is_weak and "[]" not in each.slot.path
        for each in side.identifiers
    )
    return slot.path.count("[]") == 1 and slot.is_required and not has_own_id_outside


def _is_about_the_same(write: _Side, read: _Side) -> bool:
    """Tells whether the read may give the write's record, and not something beside it, such as its comments."""
    if read.name.verb not in GETS | LISTS | {""}:
        return False
    if read.name.verb in LISTS:
        return bool(read.name.nouns) and read.name.nouns <= write.name.nouns
    argument_words = {word for slot in write.slots for word in words_of(slot.path)}
    owners = {word for each in read.identifiers for word in each.owner if each.is_explicit}
    others = read.name.nouns - write.name.nouns - argument_words - owners
    if not others:
        return True
    if len(read.name.nouns) == 1 and not owners:  # `get_product(sku)` fits `set_price(sku)`, if the keys do
        return True
    return _count_promised_fields(write, read) > 0 and not read.tool.name.endswith("s")


def _count_promised_fields(write: _Side, read: _Side) -> int:
    """Counts the write's values that the read's output schema or description mentions."""
    taken = {squash(slot.name) for slot in read.slots}
    output = properties_of(read.tool.output_schema or {})
    promised = set(words_of(" ".join([read.tool.description[:300], *output])))
    names = [slot.name for slot in write.slots if squash(slot.name) not in taken and not is_container(slot.name)]
    return sum(set(words_of(name)) <= promised for name in names)


def _pair(write: _Side, read: _Side) -> Reader | None:
    key = _choose_key(write, read)
    if key is None:
        return None
    links = []
    extras: dict[str, Any] = {}
    for slot in read.slots:
        link = _link(slot, write, read, key)
        if squash(slot.name) in _FIELD_LISTS and type_of(slot.schema) == "string" and "enum" not in slot.schema:
            extras["fields_argument"] = slot.path
        elif link:
            links.append(link)
        elif squash(slot.name) in _PAGES and _tell_reply(read, key) == "list":
            extras["page_argument"] = slot.path
        elif slot.is_required:
            return None
    if not _uses_all_own_ids(write, key, links):
        return None
    fields = _find_arguments_without_field(write, read, key, links)
    reply = _tell_reply(read, key)
    return Reader(tool=read.tool.name, keys=[key.slot.path], links=links, fields=fields, reply=reply, **extras)


def _choose_key(write: _Side, read: _Side) -> Identifier | None:
    """Returns the write's argument that tells the read's record."""
    shared = [
        each
        for each in write.identifiers
        if any(each.is_same_as(other) and _asks_for_record(other, read) for other in read.identifiers)
    ]
    is_a_list = read.name.verb in LISTS or read.tool.name.endswith("s")
    if not shared and is_a_list and read.name.nouns <= write.name.nouns and write.name.verb not in ADDS:
        shared = [
            each for each in write.identifiers if write.owns(each) and (each.slot.is_required or not each.is_weak)
        ]
    if not write.name.nouns & read.name.nouns:
        shared = [each for each in shared if each.slot.is_required and (each.is_explicit or not each.is_weak)]
    usable = [each for each in shared if each.slot.is_required or write.owns(each)]
    return max(usable, key=lambda each: (each.slot.is_required, not each.is_weak, write.owns(each)), default=None)


def _asks_for_record(identifier: Identifier, read: _Side) -> bool:
    """Tells whether a read's identifier is that of its record, and not of the place where that is kept."""
    if read.owns(identifier):
        return identifier.slot.is_required or not identifier.is_weak or read.name.verb not in LISTS
    has_own = any(read.owns(each) for each in read.identifiers)
    return not has_own and identifier.slot.is_required and read.name.verb not in LISTS


def _link(slot: Slot, write: _Side, read: _Side, key: Identifier) -> ReaderLink | None:
    identifier = next((each for each in read.identifiers if each.slot is slot), None)
    name = squash(slot.name)
    if identifier and identifier.is_same_as(key):
        return ReaderLink(argument=slot.path, source=key.slot.path)
    if name in _CONDITIONS and key.kind == "id":
        return ReaderLink(argument=slot.path, source=key.slot.path, text=f"Id = '{VALUE_MARK}'")
    if name in _SEARCHES and read.name.verb in LISTS and key.kind in ("sku", "code", "email", "name"):
        return ReaderLink(argument=slot.path, source=key.slot.path)
    if not slot.is_required and _SCOPE_WORDS.isdisjoint(words_of(slot.name)) and name != "ref":
        return None
    names = {name, "branch"} if name == "ref" else {name}
    for source in write.slots:
        if squash(source.name) in names and "[]" not in source.path + slot.path and not _is_a_value(source):
            return ReaderLink(argument=slot.path, source=source.path)
    return None


def _is_a_value(slot: Slot) -> bool:
    return type_of(slot.schema) == "object" or squash(slot.name) in _SEARCHES


def _uses_all_own_ids(write: _Side, key: Identifier, links: list[ReaderLink]) -> bool:
    """Tells whether the read goes as deep as the write: `get_issue` does not read a comment's record."""
    used = {key.slot.path, *(link.source for link in links)}
    unused = [each for each in write.identifiers if each.slot.is_required and each.slot.path not in used]
    if write.owns(key):
        return not any(write.owns(each) and each.kind == key.kind and not each.is_weak for each in unused)
    return not any(write.owns(each) or not each.is_weak for each in unused)


def _find_arguments_without_field(
    write: _Side, read: _Side, key: Identifier, links: list[ReaderLink]
) -> dict[str, str]:
    """Names the arguments of something that is added to the record: a comment's body is not its issue's body."""
    added = write.name.nouns - read.name.nouns
    is_a_part = bool(added) and write.name.verb in ADDS
    if not is_a_part and not (write.name.verb in ADDS and key.kind == "path"):
        return {}
    used = {key.slot.path, *(link.source for link in links)}
    values = [slot for slot in write.slots if slot.path not in used]
    return {slot.path: "" for slot in values if added.isdisjoint(words_of(slot.name))}


def _tell_reply(read: _Side, key: Identifier) -> Any:
    if read.name.verb in LISTS or not any(key.is_same_as(each) for each in read.identifiers):
        return "list"
    words = set(words_of(read.tool.name))
    if key.kind != "path" or words.isdisjoint({"read", "content", "text"}):
        return "record"
    output = properties_of(read.tool.output_schema or {})
    if list(output) == ["content"]:
        return "text"
    return "record or text"


def _rank(write: _Side, read: _Side, reader: Reader) -> tuple[object, ...]:
    """Orders the readers that fit. A higher rank is better."""
    words = set(words_of(read.tool.name))
    has_a_text = write.name.verb in SETS and reader.reply in ("text", "record or text")
    return (
        "deprecated" not in read.tool.description.lower(),
        reader.reply != "list",
        len(read.name.nouns & write.name.nouns - CONTAINERS),
        -len(read.name.nouns - write.name.nouns),
        has_a_text,
        not any("[]" in link.argument for link in reader.links),
        len(reader.links),
        _count_promised_fields(write, read),
        -len(words),
    )
