"""Finds the earlier results that a call of a built-in tool names, by their ids or by their tables' names."""

import re
from collections.abc import Iterator

from glassdesk.core.arguments import Path, find_leaves_with_paths
from glassdesk.core.builtin_servers import CHARTS, REPORTS, SANDBOX, takes_tables
from glassdesk.core.changes import CHANGES
from glassdesk.core.tools import SHORT_ID_LENGTH, TABLE_PREFIX, Arguments, is_table_name

# In the arguments of a change set, this stands for a row's cell.
CELL = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}")
# This is a table or a chart that Markdown places.
PLACEMENT = re.compile(r"!\[[^\]\n]*\](\([^)\n]*\))")

# A tool takes a step's whole id as well as its end.
_ID = rf"(?:{TABLE_PREFIX})?[0-9a-f]{{{SHORT_ID_LENGTH},}}"
# These find the address of a picture in Markdown, which stands either behind its caption or in a definition.
_PICTURE = re.compile(rf"!\[(?:[^\[\]]|\[[^\[\]]*\])*\]\(\s*<?(?:\w*:)*({_ID})[\s>)]")
_DEFINITION = re.compile(rf"(?m)^ *\[[^\[\]]+\]:\s*<?(?:\w*:)*({_ID})>? *$")


def find_references(server: str, arguments: Arguments) -> Iterator[str]:
    """Yields each reference. A bare id counts only where a tool takes one, since a number may look like one."""
    if not takes_tables(server) and server != CHANGES:
        return
    for path, value in find_leaves_with_paths(arguments):
        text = str(value)
        yield from filter(is_table_name, re.findall(r"\w+", text.lower()))
        if _takes_an_id(server, path) and re.fullmatch(_ID, text):
            yield text
        if server == REPORTS and path == ["markdown"] and "![" in text:
            yield from _PICTURE.findall(text)
            yield from _DEFINITION.findall(text)


def _takes_an_id(server: str, path: Path) -> bool:
    if server == REPORTS:
        return path[-1] == "table"
    return (server, path[0]) in ((CHARTS, "result"), (SANDBOX, "inputs"), (CHANGES, "table"))
