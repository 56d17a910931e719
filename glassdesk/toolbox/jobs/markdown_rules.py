"""A Markdown parser for reports, which drops none of the text that CommonMark and its tables would."""

from collections.abc import Callable
from functools import partial

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

# The parser leaves out what is nested deeper, and its time grows with this number.
MAX_NESTING = 30


def make_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"])
    parser.disable("reference")  # it takes a line such as `[Deposit]: 500` for a link's definition, and hides it
    parser.inline.ruler.at("emphasis", partial(_read_marks, emphasis.tokenize))
    parser.inline.ruler.at("strikethrough", partial(_read_marks, strikethrough.tokenize))
    parser.block.ruler.at("table", _read_table, {"alt": ["paragraph"]})
    return parser


def _read_marks(tokenize: Callable[[StateInline, bool], bool], state: StateInline, silent: bool) -> bool:
    """Decides anew whether a run of stars or tildes may open or close a style."""
    start, known = state.pos, len(state.delimiters)
    if not tokenize(state, silent):
        return False
    run, before, after = (
        state.src[start : state.pos],
        state.src[start - 1 : start],
        state.src[state.pos : state.pos + 1],
    )
    before, after = before or " ", after or " "
    for mark in state.delimiters[known:]:
        if run == "**":  # CommonMark sees no bold in `**Total:**5`, which ends in punctuation before a letter
            mark.open, mark.close = not after.isspace(), not before.isspace()
        if _is_operator(run, before, after):
            mark.open = False
            mark.close = mark.close and not (len(run) == 1 and after.isdigit())
    return True


def _is_operator(run: str, before: str, after: str) -> bool:
    """Says whether the run stands inside an expression, as in `10*20*30`, `2**3` or `count(*)`."""
    follows_operand = before.isalnum() or before in ")]%\"'"
    if run == "*":
        return follows_operand or after in ")]"
    # Chinese and Japanese put bold right next to a letter.
    return follows_operand and before.isascii() and after.isascii()


def _read_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a row's surplus cells, in its last one."""
    known = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    written, cells = list[str](), []
    for token in state.tokens[known:]:
        if token.type == "tr_open" and token.map:
            written, cells = escapedSplit(getLine(state, token.map[0]).strip().removeprefix("|")), []
        elif token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close":
            surplus = [text.strip() for text in written[len(cells) :] if text.strip()]
            cells[-1].content = " | ".join([cells[-1].content, *surplus])
    return True
