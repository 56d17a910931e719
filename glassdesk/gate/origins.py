"""Tells who made a call, and whether its words are the user's own."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from glassdesk.core.arguments import as_words, leaves, properties_of
from glassdesk.core.steps import Origin
from glassdesk.core.tools import Arguments
from glassdesk.gate.request import Call
from glassdesk.inference.lexical import NEGATION, terms
from glassdesk.store.records import RunRecord
from glassdesk.text.periods import periods_in
from glassdesk.text.value_finder import WORD, ValueFinder

USER, NOWHERE = Origin(source="user"), Origin(source=None)
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])|\n")


def is_by_model(call: Call, thread: Sequence[RunRecord]) -> bool:
    """Or by a workflow or a routine: by anything but a person."""
    is_played = call.parent_id or any(origin != USER for origin in call.origins.values())
    return bool(is_played) or call.message_id not in (None, thread[-1].messages[0].id)


def has_untyped_words(arguments: Arguments, schema: dict[str, Any], thread: Sequence[RunRecord]) -> bool:
    """The names, defaults and choices that the tool itself offers carry nothing away."""
    typed, offered = typed_in(thread), set(offered_by(schema))
    for value in {*leaves(arguments), *_names(arguments)} - offered:
        if typed.holds(value):
            continue
        words = (found[0] for found in WORD.finditer(as_words(value)))
        if not all(word in typed.vocabulary or typed.holds(word) for word in words):
            return True
    return False


def is_in_own_words(text: str, thread: Sequence[RunRecord]) -> bool:
    """Whether the user has stated each of its sentences: with those words, but for grammar, and not their negation."""

    def gist(sentence: str) -> tuple[set[str], int]:
        return set(terms(sentence)) - set(terms("user 用户 ユーザー")), len(NEGATION.findall(sentence))

    typed = [sentence for record in thread for sentence in _BETWEEN_SENTENCES.split(record.messages[0].text)]
    stated = [gist(sentence) for sentence in typed if not sentence.endswith(("?", "？"))]
    return all(
        any(words <= known and negations == as_many for known, as_many in stated)
        for words, negations in map(gist, filter(None, _BETWEEN_SENTENCES.split(text)))
    )


def typed_in(thread: Sequence[RunRecord]) -> ValueFinder:
    texts = [record.messages[0].text for record in thread]
    dates = [each for record in thread[-3:] for each in periods_in(record.messages[0].text, record.day).values()]
    return ValueFinder("\n".join(texts + dates), is_typed=True)


def _names(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from value if isinstance(value, dict) else ()
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _names(inner)


def offered_by(schema: Any) -> Iterator[str | float]:
    if isinstance(schema, dict):
        yield from properties_of(schema)
        yield from leaves([schema.get(key) for key in ("enum", "const", "default")])
    for inner in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from offered_by(inner)
