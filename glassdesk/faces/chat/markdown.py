"""Keeps Chainlit's Markdown from eating text. For display only: the record keeps the original."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from glassdesk.core.events import Sourced
from glassdesk.core.i18n import _

# How the address of a figure's mark begins. A model's own links lose it.
MARK = "#gd-"

# Code, addresses and escapes are matched first, so that they are left as they are.
_KEPT = (
    r"(?P<kept>(?P<fence>`{3,}|~{3,}).*?(?:(?P=fence)|\Z)|(?P<ticks>`{1,2})[^\n]+?(?P=ticks)"
    r"|(?:\A|\n\n)(?:(?: {4}|\t)(?![-*+] |\d+\. )[^\n]*\n?)+|\b(?:https?://|mailto:|www\.)\S+|\\.)"
)
_COLON = re.compile(_KEPT + r"|:(?=[^\s|\-])", re.DOTALL)
_CJK = "[\u3040-\u30ff\u4e00-\u9fff]"
_BOLD = re.compile(_KEPT + rf"|(?P<before>{_CJK}?)(?P<bold>\*\*[^*`\n]+\*\*)(?P<after>{_CJK}?)", re.DOTALL)


def for_display(markdown: str) -> str:
    """It reads `:B5` in `A1:B5` as a directive, and drops it. It shows the stars of `**状态：**已送达`."""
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
    if "**" in markdown and not markdown.isascii():
        markdown = _BOLD.sub(lambda found: found["kept"] or _set_apart(found), markdown)
    return _COLON.sub(lambda found: found["kept"] or r"\:", markdown) if ":" in markdown else markdown


def _set_apart(found: re.Match[str]) -> str:
    """Bold that ends in punctuation needs punctuation beside it, and a character reference counts as that."""
    before, after = ("".join(f"&#{ord(letter)};" for letter in found[side]) for side in ("before", "after"))
    return before + found["bold"] + after


def as_text(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
