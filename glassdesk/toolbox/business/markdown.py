"""Turns Markdown, and a step's table, into the tree of plain strings that jobs/report.typ sets."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import Rows, is_number
from glassdesk.core.tools import in_words

Node = dict[str, Any]

MAX_ROWS, MAX_COLUMNS, MAX_DEPTH = 2000, 16, 24
_FIGURE = re.compile(r"[-+(−]?\W?\d[\d.,% ]*\W?")
# Whole numbers that count nothing, and so get no thousands marks.
_NOT_AMOUNTS = re.compile(
    r"(?i)(?:^|[\W_])(?:year|yr|id|no|nr|number|code|zip|month|date)(?:[\W_]|$)|年|番号|编号"
    r"|(?:code|^invoice|^order|^account|^phone|^sku)$"
)
# Such as an address, which would run into the next column.
_UNBROKEN = re.compile(r"[!-~]{24}(?=[!-~])")
# Bold that ends in punctuation is not bold to CommonMark if a letter follows, as it does in Chinese.
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")


def tree_of(markdown: str) -> list[Node]:
    """A picture becomes a node of the type `reference`, for the caller to fill in."""
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable(["table", "strikethrough"])
    tokens = parser.parse(markdown)
    if any(each.level > MAX_DEPTH for token in tokens for each in (token, *(token.children or ()))):
        raise TooLarge(_("The text is nested too deeply."))
    return list(map(_node, SyntaxTreeNode(tokens).children))


def nodes_in(tree: Any) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    for inner in list(tree.values()) if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes_in(inner)


def table_node(table: Rows, title: str) -> Node:
    cells = [[_written(record.get(name), name) for name in table.names] for record in table.records[: MAX_ROWS + 1]]
    rows = [list(map(in_words, table.names)), *cells]
    return _table([[_breakable(cell) for cell in row] for row in rows], rows, [""] * len(table.names), title)


def _node(node: SyntaxTreeNode) -> Any:
    children = [] if node.type == "table" else list(map(_node, node.children))
    match node.type:
        case "text":
            parts = _BOLD.split(re.sub("<br ?/?>", "\n", node.content))
            return [
                {"type": "strong", "children": [each]} if place % 2 else _breakable(each)
                for place, each in enumerate(parts)
            ]
        case "table":
            return _written_table(node)
        case "softbreak" | "hardbreak":
            return {"type": "break"}
        case "code_inline" | "fence" | "code_block":
            return {
                "type": "code",
                "text": re.sub(r"\S{80}", "\\g<0>\n", node.content.rstrip("\n")),
                "block": node.type != "code_inline",
            }
        case "image":
            return {"type": "reference", "to": node.attrs["src"], "title": node.content}
        case "bullet_list" | "ordered_list":
            return {"type": node.type, "items": children, "start": node.attrs.get("start", 1)}
        case "link" if re.match("(?i)https?://|mailto:", str(node.attrs["href"])):
            return {"type": "link", "url": node.attrs["href"], "children": children}
        case "heading":
            return {
                "type": "heading",
                "level": int(node.tag[1]),
                "children": children,
                "text": node.children[0].content,
            }
        case "paragraph" if not node.hidden and not any(each.type == "image" for each in node.walk()):
            return {"type": "paragraph", "children": children}
    return {"type": node.type, "children": children} if node.type not in ("link", "paragraph") else children


def _written_table(node: SyntaxTreeNode) -> Node:
    rows = [row.children for part in node.children for row in part.children]
    aligns = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in rows[0]]
    texts = [[cell.children[0].content.strip("*") for cell in row] for row in rows]
    return _table([[_node(cell) for cell in row] for row in rows], texts, aligns, "")


def _table(rows: Sequence[Sequence[Any]], texts: Sequence[Sequence[str]], aligns: Sequence[str], title: str) -> Node:
    if len(rows) > MAX_ROWS + 1 or len(aligns) > MAX_COLUMNS:
        most = {"rows": MAX_ROWS, "columns": MAX_COLUMNS}
        raise TooLarge(_("A table in a report takes %(rows)d rows and %(columns)d columns at most.", **most))
    columns = list(zip(*texts, strict=True))
    are_figures = [all(_FIGURE.fullmatch(cell) for cell in column[1:] if cell) for column in columns]
    sides = [given or ("right" if figures else "left") for given, figures in zip(aligns, are_figures, strict=True)]
    sizes = {"widths": list(map(_width, columns)), "is_wordy": any(len(cell) > 60 for row in texts for cell in row)}
    return {"type": "table", "title": title, "rows": rows, "aligns": sides, **sizes}


def _width(column: Sequence[str]) -> int:
    """In narrow letters. A name may take two lines."""
    return min(max(len(text.encode("gb18030", "replace")) for text in [*column[0].split(), *column[1:], ""]), 40) + 4


def _written(value: Any, name: str) -> str:
    if not is_number(value) or (isinstance(value, int) and _NOT_AMOUNTS.search(name)):
        return "" if value is None else str(value).removesuffix(" 00:00:00")
    is_long = isinstance(value, Decimal) and len(f"{value:f}".partition(".")[2]) > 4
    return f"{value:,}" if not is_long else f"{value:,.2f}" if abs(value) >= 1 else f"{float(value):.4g}"


def _breakable(text: str) -> str:
    return _UNBROKEN.sub("\\g<0>\u200b", text)
