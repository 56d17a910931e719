"""Turns a report's Markdown into the tree of plain strings that report.typ sets."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.reports.jobs.markdown_rules import make_parser
from glassdesk.features.reports.jobs.report_tables import Node, make_breakable, table_of
from glassdesk.text.markdown import escape_literal_signs

MAX_DEPTH = 24


def run(title: str | None, markdown: str) -> list[tuple[str, str]]:
    """Leaves `out/tree`, and returns the address and caption of each picture, which stands for an earlier result.

    `title` is what will be printed above the text, if anything is. A first heading that repeats it is left out.
    """
    tree = tree_of(markdown)
    if title and tree and _repeats_title(tree[0], title):
        del tree[0]
    Path("out/tree").write_text(json.dumps(tree))
    return [(node["to"], node["title"]) for node in references_in(tree)]


def _repeats_title(node: Any, title: str) -> bool:
    return isinstance(node, dict) and node.get("words", "").casefold() == title.strip().casefold()


def tree_of(markdown: str) -> list[Node]:
    tokens = make_parser().parse(escape_literal_signs(markdown))
    for token in tokens:
        if any(each.level > MAX_DEPTH for each in (token, *(token.children or ()))):
            raise _too_deep()
    try:
        return list(map(_convert, SyntaxTreeNode(tokens).children))
    except RecursionError:
        raise _too_deep() from None


def references_in(tree: Any) -> list[Node]:
    return [node for node in nodes_in(tree) if node["type"] == "reference"]


def nodes_in(tree: Any) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
        yield from nodes_in(list(tree.values()))
    elif isinstance(tree, list):
        for inner in tree:
            yield from nodes_in(inner)


def _convert(node: SyntaxTreeNode) -> Any:
    if node.type == "table":
        return _convert_table(node)
    children = list(map(_convert, node.children))
    match node.type:
        case "text":
            return make_breakable(re.sub("<br ?/?>", "\n", node.content))
        case "softbreak" | "hardbreak":
            return {"type": "break"}
        case "code_inline" | "fence" | "code_block":
            written = node.content.rstrip("\n")
            text = re.sub(r"\S{80}", "\\g<0>\n", written)
            return {"type": "code", "text": text, "written": written, "block": node.type != "code_inline"}
        case "image":
            return {"type": "reference", "to": node.attrs["src"], "title": _words_in(node)}
        case "bullet_list" | "ordered_list":
            return {"type": node.type, "items": children, "numbers": _numbers_of(node)}
        case "link":
            return _convert_link(str(node.attrs["href"]), children)
        case "heading":
            return {"type": "heading", "level": int(node.tag[1]), "children": children, "words": _words_in(node)}
        case "paragraph" if node.hidden or any(each.type == "image" for each in node.walk()):
            return children
    return {"type": node.type, "children": children}


def _words_in(node: SyntaxTreeNode) -> str:
    """Returns the node's text without any markup."""
    return "".join(each.content for each in node.walk() if each.type in ("text", "text_special", "code_inline"))


def _numbers_of(items: SyntaxTreeNode) -> list[int]:
    """Keeps the numbers as they were written, unless each item has the same one."""
    written = [int(item.info or 1) for item in items.children]
    if len(set(written)) > 1:
        return written
    return list(range(written[0], written[0] + len(written)))


def _convert_link(address: str, children: list[Any]) -> Any:
    if re.match("(?i)https?://|mailto:", address):
        return {"type": "link", "url": address, "children": children}
    return ["[", *children, make_breakable(f"]({unquote(address)})")]


def _convert_table(node: SyntaxTreeNode) -> Node:
    rows = [row.children for part in node.children for row in part.children]
    aligns = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in rows[0]]
    texts = [[_words_in(cell) for cell in row] for row in rows]
    return table_of([[_convert(cell) for cell in row] for row in rows], texts, aligns, "")


def _too_deep() -> TooLarge:
    return TooLarge(_("The text is nested too deeply."))
