"""Puts earlier tables and charts in their places in a report's tree, and has it set as a PDF."""

import json
from pathlib import Path
from typing import Any

from glassdesk.features.reports.jobs import pdf
from glassdesk.features.reports.jobs.markdown import nodes_in, references_in
from glassdesk.features.reports.jobs.report_tables import Node, table_of_texts


def run(title: str, byline: str, parts: list[tuple[str, str]], doubts: list[str], font_folder: str) -> list[str]:
    """Reads the file `tree`, and a file `part-0` and so on for each of `parts`, which are a kind and a caption.

    The parts fill the tree's references in order, and any others go at its end. Returns the signs that no font has.
    """
    tree = json.loads(Path("tree").read_bytes())
    charts: list[dict[str, Any]] = []
    placed: list[Node] = []
    for place, (kind, caption) in enumerate(parts):
        content = json.loads(Path(f"part-{place}").read_bytes())
        if kind == "chart":
            placed.append({"type": "chart", "number": len(charts), "title": caption or content["title"]})
            charts.append(content)
        else:
            placed.append(table_of_texts(content, caption))
    for reference in references_in(tree):
        reference.update(placed.pop(0))
    tree += placed
    is_wide = any(node.get("is_wide") for node in nodes_in(tree))
    report = {"title": title, "byline": byline, "children": tree, "is_wide": is_wide, "doubts": doubts}
    return pdf.run(report, charts, font_folder, "pdf")
