"""Says where in a conversation each argument came from, by looking for it. The model is not asked."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from glassdesk.core.arguments import as_words, leaves, properties_of
from glassdesk.core.periods import periods_in
from glassdesk.core.steps import SUCCEEDED, Origin
from glassdesk.core.tools import Arguments, title
from glassdesk.core.wording import WORD, Wording
from glassdesk.gate.request import Call
from glassdesk.inference.lexical import NEGATION, terms
from glassdesk.store.records import Record

USER, NOWHERE = Origin(source="user"), Origin(source=None)
# An argument that holds more values is not looked through.
MAX_VALUES = 1000
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])|\n")


def is_by_model(call: Call, thread: Sequence[Record]) -> bool:
    """Or by a workflow or a routine: by anything but a person."""
    is_played = call.parent_id or any(origin != USER for origin in call.origins.values())
    return bool(is_played) or call.message_id not in (None, thread[-1].messages[0].id)


def origins_of(arguments: Arguments, thread: Sequence[Record]) -> dict[str, Origin]:
    """A list or an object is as doubtful as the most doubtful value in it."""
    typed = _typed(thread)
    steps = [step for record in thread for step in record.sources if step.status in SUCCEEDED]
    results = [(step, Wording(step.result or ""), Wording(as_words(step.arguments))) for step in reversed(steps)]

    def origin_of(value: Any) -> Origin:
        if typed.holds(value):
            return USER
        for step, result, sent in results:
            if result.holds(value) and not sent.holds(value):  # an echo is no source
                return Origin(source=step.id, title=title(step.server, step.tool), untrusted=step.untrusted)
        return NOWHERE

    def worst(value: Any) -> Origin:
        found = USER
        for place, leaf in enumerate(dict.fromkeys(leaves(value))):
            if place >= MAX_VALUES or (origin := origin_of(leaf)) is NOWHERE:
                return NOWHERE
            found = origin if origin is not USER and not found.untrusted else found
        return found

    return {name: worst(value) for name, value in arguments.items() if any(True for _leaf in leaves(value))}


def has_untyped_words(arguments: Arguments, schema: dict[str, Any], thread: Sequence[Record]) -> bool:
    """The names, defaults and choices that the tool itself offers carry nothing away."""
    typed, offered = _typed(thread), set(_offered(schema))
    for value in {*leaves(arguments), *_names(arguments)} - offered:
        if typed.holds(value):
            continue
        words = WORD.findall(as_words(value))
        if not all(word in typed.vocabulary or typed.holds(word) for word in dict.fromkeys(words)):
            return True
    return False


def is_in_own_words(text: str, thread: Sequence[Record]) -> bool:
    """Whether the user has stated each of its sentences: with those words, but for grammar, and not their negation."""

    def gist(sentence: str) -> tuple[set[str], int]:
        return set(terms(sentence)) - set(terms("user 用户 ユーザー")), len(NEGATION.findall(sentence))

    typed = [sentence for record in thread for sentence in _BETWEEN_SENTENCES.split(record.messages[0].text)]
    stated = [gist(sentence) for sentence in typed if not sentence.endswith(("?", "？"))]
    return all(
        any(words <= known and negations == as_many for known, as_many in stated)
        for words, negations in map(gist, filter(None, _BETWEEN_SENTENCES.split(text)))
    )


def _typed(thread: Sequence[Record]) -> Wording:
    texts = [record.messages[0].text for record in thread]
    dates = [each for record in thread[-3:] for each in periods_in(record.messages[0].text, record.day).values()]
    return Wording("\n".join(texts + dates), is_typed=True)


def _names(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from value if isinstance(value, dict) else ()
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _names(inner)


def _offered(schema: Any) -> Iterator[str | float]:
    if isinstance(schema, dict):
        yield from properties_of(schema)
        yield from leaves([schema.get(key) for key in ("enum", "const", "default")])
    for inner in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _offered(inner)
