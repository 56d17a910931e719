"""Puts earlier tables and charts in their places in a text's tree, and writes it as a Word document."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from glassdesk.core.i18n import _
from glassdesk.features.reports.jobs.letterhead import open_empty
from glassdesk.features.reports.jobs.markdown import references_in
from glassdesk.features.reports.jobs.report_tables import Node, table_of_texts
from glassdesk.features.reports.jobs.word import WordWriter, as_word_text


def run(title: str, author: str, parts: list[tuple[str, str]], doubts: list[str]) -> None:
    """Reads the files `tree` and perhaps `letterhead`, and leaves `out/file`.

    Each of `parts` is a kind and a caption. Its file, `part-0` and so on, fills the tree's next reference.
    """
    tree = json.loads(Path("tree").read_bytes())
    for place, (reference, (kind, caption)) in enumerate(zip(references_in(tree), parts, strict=True)):
        file = f"part-{place}"
        if kind == "chart":
            reference.update(type="chart", file=file, title=caption)
        else:
            reference.update(table_of_texts(json.loads(Path(file).read_bytes()), caption))
    document = open_empty(Path("letterhead"))
    WordWriter(document).write([*_warn_of(doubts), *tree])
    _describe(document.core_properties, title, author)
    document.save("out/file")


def _warn_of(doubts: list[str]) -> list[Node]:
    if not doubts:
        return []
    return [
        {"type": "paragraph", "children": [{"type": "strong", "children": [_("These figures may be wrong")]}]},
        {"type": "bullet_list", "items": doubts, "numbers": [1] * len(doubts)},
        {"type": "hr"},
    ]


def _describe(properties: Any, title: str, author: str) -> None:
    """Replaces what the letterhead says of itself and of its own author."""
    properties.title = as_word_text(title)
    properties.author = properties.last_modified_by = as_word_text(author)
    properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
