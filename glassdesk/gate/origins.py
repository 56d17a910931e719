"""Tells who made a call, and whether its words are the user's own."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from glassdesk.core.arguments import as_words, find_leaves, properties_of
from glassdesk.core.steps import Origin
from glassdesk.core.tools import Arguments
from glassdesk.gate.request import Call
from glassdesk.inference.lexical import NEGATION, terms_of
from glassdesk.store.records import RunRecord
from glassdesk.text.periods import periods_in
from glassdesk.text.value_finder import WORD, ValueFinder

USER = Origin(source="user")
NOWHERE = Origin(source=None)

_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])|\n")


def is_by_model(call: Call, thread: Sequence[RunRecord]) -> bool:
    """Tells whether anything but a person made the call: a model, a workflow, or a stored plan."""
    if call.parent_id or any(origin != USER for origin in call.origins.values()):
        return True
    users_message_id = thread[-1].messages[0].id
    return call.message_id not in (None, users_message_id)


def has_untyped_words(arguments: Arguments, schema: dict[str, Any], thread: Sequence[RunRecord]) -> bool:
    """Tells whether the arguments have a word that the user never typed.

    The names, defaults and choices in the tool's own schema do not count, since they can give nothing away.
    """
    typed = typed_in(thread)
    of_schema = set(values_of_schema(schema))
    for value in {*find_leaves(arguments), *_names_in(arguments)} - of_schema:
        if typed.holds(value):
            continue
        words = (found[0] for found in WORD.finditer(as_words(value)))
        if not all(word in typed.vocabulary or typed.holds(word) for word in words):
            return True
    return False


def is_in_own_words(text: str, thread: Sequence[RunRecord]) -> bool:
    """Tells whether the user has stated each sentence of the text.

    One of their sentences must have all its words, but for grammar, and as many negations. A question states nothing.
    """
    typed = [sentence for record in thread for sentence in _BETWEEN_SENTENCES.split(record.messages[0].text)]
    statements = [_gist_of(sentence) for sentence in typed if not sentence.endswith(("?", "？"))]
    for sentence in _BETWEEN_SENTENCES.split(text):
        if not sentence:
            continue
        gist = _gist_of(sentence)
        if not any(gist.words <= stated.words and gist.negations == stated.negations for stated in statements):
            return False
    return True


def typed_in(thread: Sequence[RunRecord]) -> ValueFinder:
    """Returns a finder for what the user has typed, and for the dates that their last three messages refer to."""
    texts = [record.messages[0].text for record in thread]
    for record in thread[-3:]:
        texts += periods_in(record.messages[0].text, record.day).values()
    return ValueFinder("\n".join(texts), is_typed=True)


def values_of_schema(schema: Any) -> Iterator[str | float]:
    """Yields the names, choices and defaults that a schema has, at any depth."""
    if isinstance(schema, dict):
        yield from properties_of(schema)
        yield from find_leaves([schema.get(key) for key in ("enum", "const", "default")])
        for inner in schema.values():
            yield from values_of_schema(inner)
    elif isinstance(schema, list):
        for inner in schema:
            yield from values_of_schema(inner)


def _names_in(value: Any) -> Iterator[str]:
    """Yields the keys of every object in a value, at any depth."""
    if isinstance(value, dict):
        yield from value
        for inner in value.values():
            yield from _names_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _names_in(inner)


class _Gist(NamedTuple):
    words: set[str]
    negations: int


def _gist_of(sentence: str) -> _Gist:
    # A model writes "the user" where the user wrote "I".
    words = set(terms_of(sentence)) - set(terms_of("user 用户 ユーザー"))
    return _Gist(words, len(NEGATION.findall(sentence)))
