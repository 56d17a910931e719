"""Makes a Markdown parser for reports, which keeps the lines and cells that CommonMark would leave out."""

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.token import Token

# The parser leaves out what is nested deeper, and its time grows with this number.
MAX_NESTING = 30


def make_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"])
    parser.disable("reference")  # it takes a line such as `[Deposit]: 500` for a link's definition, and hides it
    parser.block.ruler.at("table", _read_table, {"alt": ["paragraph"]})
    return parser


def _read_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Reads a table, and keeps each row's surplus cells in its last one."""
    known = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    written: list[str] = []
    cells: list[Token] = []
    for token in state.tokens[known:]:
        if token.type == "tr_open" and token.map:
            written = escapedSplit(getLine(state, token.map[0]).strip().removeprefix("|"))
            cells = []
        elif token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close":
            surplus = [text.strip() for text in written[len(cells) :] if text.strip()]
            cells[-1].content = " | ".join([cells[-1].content, *surplus])
    return True
