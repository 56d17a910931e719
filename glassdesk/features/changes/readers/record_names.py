"""Gives a record the name by which people know it."""

from typing import Any

from glassdesk.features.changes.readers.fields import Fields, Record
from glassdesk.features.changes.readers.places import find_fields, value_at
from glassdesk.features.changes.readers.targets import Target, spell_id

MAX_NAME_LENGTH = 80
# An id this long means nothing to people, so it is shown only if the record has no name.
OPAQUE_ID_LENGTH = 17

_NAMING_FIELDS = (
    ("display_name",),
    ("name",),
    ("full_name",),
    ("title",),
    ("subject",),
    ("summary",),
    ("first_name", "last_name"),
    ("company_name",),
    ("deal_name",),
    ("label",),
)
_LAST_RESORTS = (("legal_name",), ("customer_name",), ("company",), ("email",))


def name_record(target: Target, record: Record | None, nouns: frozenset[str]) -> str:
    """Returns the record's id and its name, such as "SKU-1004 Cable reel"."""
    key = " ".join(map(spell_id, target.ids.values()))
    name = " ".join(_find_name(record or {}, nouns).split())[:MAX_NAME_LENGTH]
    if not name or name == key:
        return key
    if len(key) >= OPAQUE_ID_LENGTH and "/" not in key:
        return name
    return f"{key} {name}"


def _find_name(record: Record, nouns: frozenset[str]) -> str:
    fields = Fields(record, nouns)
    by_noun = [(spelling,) for noun in sorted(nouns) for spelling in (f"{noun}_name", noun)]
    for names in [*_NAMING_FIELDS, *by_noun, *_LAST_RESORTS]:
        places = [fields.find_exactly(name) for name in names]
        texts = [_as_words(value_at(record, place)) for place in places if place]
        if any(texts):
            return " ".join(texts)
    return ""


def _as_words(value: Any) -> str:
    """Returns a name's text, also where that stands in pieces of rich text."""
    if isinstance(value, str):
        return value
    pieces = [leaf for _place, leaf in find_fields(value) if isinstance(leaf, list)]
    texts = [piece.get("plain_text") for each in pieces for piece in each if isinstance(piece, dict)]
    return "".join(text for text in texts if isinstance(text, str))
