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
# The gettext context of the words that come with our own servers, tools and assistants.
NAME = "name"

# Of the browser that is being served, or that began the run. None if there is no such browser.
language: ContextVar[str | None] = ContextVar("language", default=None)


def _(message: str, /, **values: object) -> str:
    """Translates `message`, and fills its `%(name)s` places."""
    text = _catalogue(language.get()).gettext(message)
    return text % values if values else text


def as_name(english: str) -> str:
    """Other makers' words stay as they are."""
    key = " ".join(english.split())
    return english if (translated := _catalogue(language.get()).pgettext(NAME, key)) == key else translated


@contextmanager
def speaking(chosen: str | None) -> Iterator[None]:
    before = language.set(chosen)
    try:
        yield
    finally:
        language.reset(before)


def preferred(accepted: str) -> str:
    """By an Accept-Language header."""
    ours = {each.partition("-")[0]: each for each in (ENGLISH, *TRANSLATED)}
    wishes = re.findall(r"(?:^|,)\s*([a-z]+)[-\w]*\s*(?:;\s*q=([01](?:\.[0-9]*)?))?", accepted[:1000].lower())
    weighed = [(float(weight or 1), ours[tag]) for tag, weight in wishes if tag in ours and float(weight or 1)]
    return max(weighed, key=lambda pair: pair[0], default=(0, ENGLISH))[1]


@cache
def _catalogue(chosen: str | None) -> gettext.NullTranslations:
    """Compiled on first use, so that no built file can be out of date."""
    if chosen not in TRANSLATED:
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    with (FOLDER / f"{chosen}.po").open("rb") as source:
        write_mo(compiled := io.BytesIO(), read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
