"""Keeps Chainlit's Markdown from swallowing text. This is for display only: the record keeps the original."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from glassdesk.core.events import Sourced
from glassdesk.core.i18n import _
from glassdesk.text.markdown import apply_edits, breaks_in_cells, escapes_for, prose_in
from glassdesk.text.spans import Edit

# The address of a figure's mark begins with this. It is removed from a model's own links, so that none passes for one.
MARK = "#gd-"

_ANY_SIGN = re.compile(r"[*~>]|__|:\S|#gd-")
_FALSE_MARK = re.compile("#(?:gd-)+")
# Chainlit reads `:B5` in `A1:B5` as a directive, and drops it.
_COLON = re.compile(r":(?=[^\s|\-])")


def escape_for_display(markdown: str) -> str:
    return apply_edits(markdown, _edits_for(markdown))


def mark_figures(answer: str, figures: Sequence[Sourced], titles: Mapping[str, str]) -> str:
    """Returns the answer with a mark after each figure, which names the step that the figure comes from.

    Each mark is an empty link, which public/chat.js numbers and explains. So copied text stays as it was.
    """
    numbers = {step_id: number for number, step_id in enumerate(titles, 1)}
    edits = _edits_for(answer)
    for figure in figures:
        if figure.source is None:
            target = "missing"
            words = _("Not found in the results")
        elif figure.source in numbers:
            target = f"step-{figure.source}-{numbers[figure.source]}"
            words = titles[figure.source]
        else:
            continue
        edits.append((figure.end, figure.end, f"[]({MARK}{target}/{quote(words, safe='')})"))
    return apply_edits(answer, edits)


def _edits_for(markdown: str) -> list[Edit]:
    if not _ANY_SIGN.search(markdown):  # this runs ten times a second for each answer that streams
        return []
    prose = prose_in(markdown)
    colons = [(*colon.span(), r"\:") for colon in _COLON.finditer(prose)]
    false_marks = [(*mark.span(), "#") for mark in _FALSE_MARK.finditer(markdown)]
    return escapes_for(prose) + breaks_in_cells(prose) + colons + false_marks


def as_text(text: str) -> str:
    """Escapes all ASCII punctuation, so that nothing in the text is read as Markdown."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
