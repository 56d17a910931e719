"""Keeps Chainlit's Markdown from eating text. For display only: the record keeps the original."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from glassdesk.core.events import Sourced
from glassdesk.core.i18n import _
from glassdesk.core.markdown import as_written, edited, prose_in

# How the address of a figure's mark begins. A model's own links lose it.
MARK = "#gd-"

_COLON = re.compile(r":(?=[^\s|\-])")


def for_display(markdown: str) -> str:
    return _displayed(markdown.replace(MARK, "#"))


def with_marks(answer: str, figures: Sequence[Sourced], titles: Mapping[str, str]) -> str:
    """Each mark is an empty link, which public/chat.js numbers and explains. So copied text stays as it was."""
    numbers, pieces, done = {id: number for number, id in enumerate(titles, 1)}, [], 0
    for figure in figures:
        if figure.source is None:
            target, words = "missing", _("Not found in the results")
        elif figure.source in numbers:
            target, words = f"step-{figure.source}-{numbers[figure.source]}", titles[figure.source]
        else:
            continue
        pieces += [answer[done : figure.end].replace(MARK, "#"), f"[]({MARK}{target}/{quote(words, safe='')})"]
        done = figure.end
    return _displayed("".join([*pieces, answer[done:].replace(MARK, "#")]))


def _displayed(markdown: str) -> str:
    """Chainlit also reads `:B5` in `A1:B5` as a directive, and drops it."""
    markdown = as_written(markdown)
    if not _COLON.search(markdown):
        return markdown
    return edited(markdown, ((*colon.span(), r"\:") for colon in _COLON.finditer(prose_in(markdown))))


def as_text(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
