"""Keeps Markdown from eating text, such as the stars of `10*20*30`. For display only: the record keeps the original.

Where a sign could be markup or text, it is shown. A star too many misleads nobody, and a star too few changes a figure.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from glassdesk.text.figures.markdown import without_code
from glassdesk.text.spans import Edit, blank_spans, splice

# This finds an escape, a link's target, or an address without the markup that closes after it.
_VERBATIM = re.compile(
    r"\\[!-~]|(?<=\]\()[^\s()]++|(?<![A-Za-z])(?:https?://|mailto:|www\.)(?:[^\s*_~]|[*_~]++(?=[\w/]))*+"
)
# This finds a path with a drive. One that doubles its backslashes is written in Markdown already.
_WINDOWS_PATH = re.compile(r"(?<![A-Za-z])[A-Za-z]:\\(?!\\)\S*+")
_IN_A_PATH = re.compile(r"\\(?:\*(?!\*)|[._$~#@%({\[-])")
_RUN = re.compile(r"\*+|~+|\n[ \t]*\n")
_RULE = re.compile(r"(?m)^[ >]*+\*[* ]*+$")
_PYTHON_NAME = re.compile(r"(?<!\w)__[a-z]++__(?=\.\w|\()")
_GREATER_THAN = re.compile(r"(?m)^ {0,3}+(?:[-*+] )?(>)(?=[0-9=$€£¥])")
_TABLE_ROW = re.compile(r"(?m)^[^|\n]*+\|.*+")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_CJK = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")
_OPENING = "([{\"'_~|>-:"
_CLOSING = ")]}\"'_~|-.,;:!?"


def escape_literal_signs(markdown: str) -> str:
    """Escapes the signs that are text, and leaves code, addresses and real emphasis alone."""
    return apply_edits(markdown, escapes_for(prose_in(markdown)))


def escapes_for(prose: str) -> list[Edit]:
    """Returns the edits that escape each sign which is text. `prose` comes from `prose_in`."""
    separators = list(_IN_A_PATH.finditer(prose))
    prose = blank_spans(prose, (found.span() for found in separators))
    prose = blank_spans(prose, (rule.span() for rule in _RULE.finditer(prose)))
    edits = list(_edits_of_runs(prose))
    edits += [(*found.span(), "\\\\" + found[0]) for found in separators]
    edits += [(*name.span(), name[0].replace("_", r"\_")) for name in _PYTHON_NAME.finditer(prose)]
    edits += [(*sign.span(1), r"\>") for sign in _GREATER_THAN.finditer(prose)]
    return edits


def breaks_in_cells(prose: str) -> list[Edit]:
    """Returns the edits that make a new line of each `<br>` in a table, for a renderer that shows HTML as text."""
    rows = _TABLE_ROW.finditer(prose)
    return [(*found.span(), "&#10;") for row in rows for found in _BREAK.finditer(prose, *row.span())]


def prose_in(markdown: str) -> str:
    """Blanks out code, escapes and addresses, where a backslash would show. Every other character keeps its place."""
    text = without_code(markdown)
    # A backslash in a path only looks like an escape.
    separators: set[tuple[int, int]] = set()
    for path in _WINDOWS_PATH.finditer(text):
        separators.update(found.span() for found in _IN_A_PATH.finditer(text, *path.span()))
    return blank_spans(text, (found.span() for found in _VERBATIM.finditer(text) if found.span() not in separators))


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Makes these edits, which may come in any order, and more than once."""
    return splice(text, sorted(set(edits)))


def _edits_of_runs(prose: str) -> Iterator[Edit]:
    """Yields the edits for each run of stars or tildes. It keeps track of which doubled signs are open."""
    open_signs: set[str] = set()
    for run in _RUN.finditer(prose):
        start, end = run.span()
        sign = run[0][0]
        before = prose[start - 1 : start] or " "
        after = prose[end : end + 1] or " "
        if sign == "\n":  # Emphasis ends with its paragraph.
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
                open_signs ^= {sign}  # It closes if it was open, and otherwise opens.
            # Bold that ends in punctuation needs punctuation beside it, and a character reference counts as that.
            outside = start - 1 if sign in open_signs else end
            letter = _CJK.match(prose, max(outside, 0))
            if letter:
                yield outside, outside + 1, f"&#{ord(letter[0])};"


def _is_text(run: str, before: str, after: str, is_open: bool) -> bool:
    """Says whether a run of signs is text and not markup, by the characters on either side of it."""
    if run == "~":
        return True
    if run == "*":
        return not (after.isspace() or _is_at_word_start(before, after) or _is_at_word_end(before, after))
    if is_open:
        return False
    is_operator = _is_operand(before, ")%") and _is_operand(after, "(-")
    is_in_a_path = before == "/" and after == "/"
    hides_letters = len(run) > 3 or after in ",)、，。）"
    return is_operator or is_in_a_path or hides_letters


def _is_at_word_start(before: str, after: str) -> bool:
    return _is_boundary(before, _OPENING) and after not in ".,/)]"


def _is_at_word_end(before: str, after: str) -> bool:
    return _is_boundary(after, _CLOSING) and not before.isspace() and before not in "(/["


def _is_boundary(character: str, signs: str) -> bool:
    if character.isascii():
        return character.isspace() or character in signs
    return unicodedata.category(character)[0] in "PZ"


def _is_operand(character: str, signs: str) -> bool:
    return character.isascii() and (character.isalnum() or character in signs)
