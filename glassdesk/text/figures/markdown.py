"""Tells an answer's prose from its code, addresses and numbering, and knows where a mark may go."""

import re
from collections.abc import Iterator

from glassdesk.text.spans import Span, blank_spans

_FENCE = re.compile(r"[ \t>]*+(?:(?:[-*+]|[0-9]{1,9}[.)]) ++)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_ITEM = re.compile(r" *+(?:[-*+]|[0-9]{1,9}[.)])\s")
_TICKS = re.compile(r"`+|\n[ \t]*+\n|\n(?= *+(?:[-*+#|]|[0-9]{1,9}\.) )")
_TARGET = r"(?:\((?:[^()\n]|\([^()\n]*+\))*+\)|\[[^\[\]\n]*+\])"
_LINK = re.compile(rf"(!?)\[((?:[^\[\]\n]|\[[^\[\]\n]*+\])*+)\]{_TARGET}")
_NOT_PROSE = re.compile(
    r"(?m)^ {0,3}\[[^\]\n^]{1,200}+\]: ++\S++(?: ++[\"'(].*)?$|\[\^[^\[\]\n]*+\]|\[[0-9]{1,2}\]"
    r"|</?[A-Za-z][^<>\n]*+>|&#?[0-9A-Za-z]{1,10};|(?:(?<![A-Za-z])(?:https?|ftp)://|www\.)[^\s<]*+"
    r"|(?<![0-9A-Za-z._+-])[0-9A-Za-z._+-]++@[0-9A-Za-z._-]++|(?<![0-9/])24/7(?![0-9/])|[0-9]\ufe0f?\u20e3"
    r"|(?:UTC|GMT) ?[+−-][0-9]{1,2}(?::[0-9]{2})?"
    r"|\b40[13]\(?[kb]\)|\b(?:(?:Microsoft|Office|Dynamics) 365|(?:Windows|iPhone|iOS|ISO|Fortune|S&P) [0-9]{1,5}\b)"
)
_NUMBERING = re.compile(
    r"(?m)^[ \t>]*+(?:[-*+] ++)?(?:#{1,6} ++[*_]{0,2}[0-9]{1,2}(?:\.[0-9]{1,2}){1,3}\.?"
    r"(?= [A-Z\u3040-\u9fff])(?! [万億亿])"
    r"|(?:#{1,6} ++)?[*_]{0,2}(?:\d{1,3}(?:[.)](?=[\s*_]|[^\x00-\x7f]|$)"
    r"(?! (?:Jan|Feb|Mär|Apr|Mai|Ju[nl]i|Aug|Sep|Okt|Nov|Dez)[a-z]* [0-9]{4})|[、）]|．(?!\d))|[(（]\d{1,2}[)）]))"
    r"|(?:\b(?:[Ss]tep|Option|Phase)|步骤|方案|ステップ|手順) ?\d{1,2}(?![\d,%]|\.\d)"
)
_INLINE_NUMBER = re.compile(r"(?<![0-9A-Za-z])[(（]([1-9])[)）]")
_RANK_HEADER = re.compile(r"(?i) *+\| *+\**(?:#|no\.?|rank|序号|排名|順位|番号)?\** *+\|")
_FIRST_CELL = re.compile(r" *+\| *+\**([0-9]{1,4})\.?\** *+\|")
_CLOSER = re.compile(r"(?:\*{1,3}+|~~)(?=[^\W\d])")


def prose_of(answer: str) -> tuple[str, list[Span]]:
    """Returns the answer with all but its prose blanked, and the spans of its links. No character moves."""
    text = without_code(answer)
    links = list(_LINK.finditer(text))
    text = blank_spans(text, map(_hidden_part_of, links))
    for pattern in (_NOT_PROSE, _NUMBERING):
        text = blank_spans(text, (match.span() for match in pattern.finditer(text)))
    text = blank_spans(text, _find_row_numbers(text))
    return blank_spans(text, _find_inline_numbers(text)), [link.span() for link in links]


def without_code(answer: str) -> str:
    """Blanks the answer's code blocks and code spans, and leaves every other character where it was."""
    text = blank_spans(answer, _find_code_blocks(answer))
    return blank_spans(text, _find_code_spans(text))


def include_emphasis(answer: str, start: int, end: int) -> Span:
    """Returns a figure's span with the emphasis that closes right after it.

    In **8**台, a mark that ends in punctuation would keep the stars from closing, so they join the figure.
    """
    closer = _CLOSER.match(answer, end)
    if not closer:
        return start, end
    line = answer[max(0, end - 200) : end].rpartition("\n")[2]
    is_open = line.lstrip().removeprefix("* ").count(closer[0]) % 2 == 1
    if not is_open:
        return start, end
    if answer.endswith(closer[0], 0, start):
        start -= len(closer[0])
    return start, closer.end()


def _hidden_part_of(link: re.Match[str]) -> Span:
    """Returns what is not prose in a link: all of a picture or a citation, and of any other link its address."""
    is_picture = bool(link[1])
    is_citation = len(link[2]) <= 2 and link[2].isdigit()
    if is_picture or is_citation:
        return link.span()
    return link.end(2), link.end()


def _lines_of(text: str) -> Iterator[tuple[int, str]]:
    position = 0
    for line in text.split("\n"):
        yield position, line
        position += len(line) + 1


def _find_code_blocks(text: str) -> Iterator[Span]:
    fence = ""
    in_list = False
    may_indent = True
    for start, line in _lines_of(text):
        found = _FENCE.match(line)
        is_indented = line.startswith(("    ", "\t"))
        if fence or found:
            yield start, start + len(line)
            if found and not fence:
                fence = found[1]
            elif found and found[1].startswith(fence) and not found[2].strip():
                fence = ""
        elif is_indented and may_indent and not in_list:
            yield start, start + len(line)
        else:
            may_indent = not line.strip() or line.startswith("#")
            in_list = bool(_ITEM.match(line)) or (in_list and line[:1] in " \t\r")


def _find_code_spans(text: str) -> Iterator[Span]:
    """Pairs runs of backticks of one length. A pattern for that would rescan the text for each unpaired run."""
    runs = list(_TICKS.finditer(text))
    partners: dict[int, int] = {}
    later: dict[str, int] = {}
    for number, run in reversed(list(enumerate(runs))):
        if run[0].startswith("\n"):
            later = {}
            continue
        if run[0] in later:
            partners[number] = later[run[0]]
        later[run[0]] = number
    position = 0
    for number, run in enumerate(runs):
        if number in partners and run.start() >= position and not text.endswith("\\", 0, run.start()):
            position = runs[partners[number]].end()
            yield run.start(), position


def _find_row_numbers(text: str) -> Iterator[Span]:
    """Yields the cells of a table's first column, while they count 1, 2, 3 under a heading such as # or Rank."""
    expected = 0
    in_table = False
    for start, line in _lines_of(text):
        if not in_table:
            expected = 1 if _RANK_HEADER.match(line) else 0
        elif expected:
            cell = _FIRST_CELL.match(line)
            if cell and int(cell[1]) == expected:
                expected += 1
                yield start, start + cell.end()
        in_table = line.lstrip().startswith("|")


def _find_inline_numbers(text: str) -> Iterator[Span]:
    """Yields the (1) and (2) of a list within a sentence, but not the (2) of "open tickets (2)"."""
    found = list(_INLINE_NUMBER.finditer(text))
    numbers = [0, *(int(match[1]) for match in found), 0]
    for previous, match, following in zip(numbers, found, numbers[2:], strict=False):
        number = int(match[1])
        begins_list = number == 1 and following == 2
        continues_list = number > 1 and number == previous + 1
        if begins_list or continues_list:
            yield match.span()
