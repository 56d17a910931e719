"""Keeps Markdown from eating text, such as the stars of `10*20*30`. For display only: the record keeps the original.

Where a sign could be markup or text, it is shown. A star too many misleads nobody, and a star too few changes a figure.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from glassdesk.text.figures.markdown import without_code
from glassdesk.text.figures.mentions import blanked

# Where a piece of the text begins and ends, and what stands there instead.
Edit = tuple[int, int, str]

# An escape, a link's target, or an address without the markup that closes after it.
_VERBATIM = re.compile(
    r"\\[!-~]|(?<=\]\()[^\s()]++|(?<![A-Za-z])(?:https?://|mailto:|www\.)(?:[^\s*_~]|[*_~]++(?=[\w/]))*+"
)
# A path with a drive. One that doubles its backslashes is written in Markdown already.
_WINDOWS_PATH = re.compile(r"(?<![A-Za-z])[A-Za-z]:\\(?!\\)\S*+")
_IN_A_PATH = re.compile(r"\\(?:\*(?!\*)|[._$~#@%({\[-])")
_RUN = re.compile(r"\*+|~+|\n[ \t]*\n")
_RULE = re.compile(r"(?m)^[ >]*+\*[* ]*+$")
_PYTHON_NAME = re.compile(r"(?<!\w)__[a-z]++__(?=\.\w|\()")
_GREATER_THAN = re.compile(r"(?m)^ {0,3}+(?:[-*+] )?(>)(?=[0-9=$€£¥])")
_CJK = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")
_OPENING = "([{\"'_~|>-:"
_CLOSING = ")]}\"'_~|-.,;:!?"


def as_written(markdown: str) -> str:
    """Escapes the signs that are text, and leaves code, addresses and real emphasis alone."""
    return edited(markdown, escapes_for(prose_in(markdown)))


def escapes_for(prose: str) -> list[Edit]:
    separators = list(_IN_A_PATH.finditer(prose))
    prose = blanked(prose, (found.span() for found in separators))
    prose = blanked(prose, (rule.span() for rule in _RULE.finditer(prose)))
    edits = list(_edits_of_runs(prose))
    edits += [(*found.span(), "\\\\" + found[0]) for found in separators]
    edits += [(*name.span(), name[0].replace("_", r"\_")) for name in _PYTHON_NAME.finditer(prose)]
    edits += [(*sign.span(1), r"\>") for sign in _GREATER_THAN.finditer(prose)]
    return edits


def prose_in(markdown: str) -> str:
    """Blanks all in which a backslash would show, and leaves every other character where it was."""
    text = without_code(markdown)
    paths = _WINDOWS_PATH.finditer(text)
    separators = {found.span() for path in paths for found in _IN_A_PATH.finditer(text, *path.span())}  # no escapes
    return blanked(text, (found.span() for found in _VERBATIM.finditer(text) if found.span() not in separators))


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = [], 0
    for start, end, replacement in sorted(set(edits)):
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])


def _edits_of_runs(prose: str) -> Iterator[Edit]:
    """Goes through each run of stars or tildes, and knows which doubled signs are open in its paragraph."""
    open_signs: set[str] = set()
    for run in _RUN.finditer(prose):
        start, end = run.span()
        sign, before, after = run[0][0], prose[start - 1 : start] or " ", prose[end : end + 1] or " "
        if sign == "\n":
            open_signs.clear()
        elif before.isspace() and after.isspace():
            continue
        elif _is_text(run[0], before, after, sign in open_signs):
            yield start, end, f"\\{sign}" * len(run[0])
        elif len(run[0]) > 1:
            if after.isspace():
                open_signs.discard(sign)
            elif before.isspace():
                open_signs.add(sign)
            else:
                open_signs ^= {sign}
            # Bold that ends in punctuation needs punctuation beside it, and a character reference counts as that.
            outside = start - 1 if sign in open_signs else end
            if letter := _CJK.match(prose, max(outside, 0)):
                yield outside, outside + 1, f"&#{ord(letter[0])};"


def _is_text(run: str, before: str, after: str, is_open: bool) -> bool:
    if run == "~":
        return True
    if run == "*":
        return not (after.isspace() or _begins_a_word(before, after) or _ends_a_word(before, after))
    if is_open:
        return False
    is_operator = _is_operand(before, ")%") and _is_operand(after, "(-")
    is_in_a_path = before == after == "/"
    hides_letters = len(run) > 3 or after in ",)、，。）"
    return is_operator or is_in_a_path or hides_letters


def _begins_a_word(before: str, after: str) -> bool:
    return _is_boundary(before, _OPENING) and after not in ".,/)]"


def _ends_a_word(before: str, after: str) -> bool:
    return _is_boundary(after, _CLOSING) and not before.isspace() and before not in "(/["


def _is_boundary(character: str, signs: str) -> bool:
    if character.isascii():
        return character.isspace() or character in signs
    return unicodedata.category(character)[0] in "PZ"


def _is_operand(character: str, signs: str) -> bool:
    return character.isascii() and (character.isalnum() or character in signs)
