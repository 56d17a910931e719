"""Marks and translates the strings that people read. Call `_` when the text is needed, never at import."""

import gettext
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

ENGLISH = "en"
# Each has a catalogue in FOLDER.
TRANSLATED = ("zh-CN", "ja")
FOLDER = Path(__file__).parent.parent / "locale"
# This is the gettext context of the words that come with our own servers, tools and assistants.
NAME = "name"
# It captures the primary tag and the weight of one entry, such as "zh" and "0.8" in "zh-cn;q=0.8".
_ACCEPTED_LANGUAGE = re.compile(r"(?:^|,)\s*([a-z]+)[-\w]*\s*(?:;\s*q=([01](?:\.[0-9]*)?))?")

# This is the language of the browser that is being served, or that began the run. It is None if there is no browser.
language: ContextVar[str | None] = ContextVar("language", default=None)


def _(message: str, /, **values: object) -> str:
    """Translates `message`, and fills its `%(name)s` places."""
    text = _load_catalogue(language.get()).gettext(message)
    if not values:
        return text
    return text % values


def as_name(english: str) -> str:
    """Translates a name or description that comes with Glassdesk. The words of other makers stay as they are."""
    key = " ".join(english.split())
    translated = _load_catalogue(language.get()).pgettext(NAME, key)
    return english if translated == key else translated


@contextmanager
def using_language(chosen: str | None) -> Iterator[None]:
    """Has `_` translate into this language within the block."""
    before = language.set(chosen)
    try:
        yield
    finally:
        language.reset(before)


def choose_language(accepted: str) -> str:
    """Returns the one of our languages that an Accept-Language header ranks highest, or else English."""
    ours = {each.partition("-")[0]: each for each in (ENGLISH, *TRANSLATED)}
    best = ENGLISH
    best_weight = 0.0
    for tag, written_weight in _ACCEPTED_LANGUAGE.findall(accepted[:1000].lower()):
        weight = float(written_weight or 1)
        if tag in ours and weight > best_weight:
            best = ours[tag]
            best_weight = weight
    return best


@cache
def _load_catalogue(chosen: str | None) -> gettext.NullTranslations:
    """Compiles a language's catalogue on first use, so that there is no built file to go out of date."""
    if chosen not in TRANSLATED:
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = io.BytesIO()
    with (FOLDER / f"{chosen}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
