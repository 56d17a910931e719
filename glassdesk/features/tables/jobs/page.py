"""Picks one page of a large table."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from glassdesk.core.rows import Columns, Form
from glassdesk.features.tables.selection import Selection, select_page
from glassdesk.features.tables.sources import open_source


def run(path: str, form: Form, columns: Columns, selection: dict[str, Any]) -> dict[str, Any]:
    return asdict(select_page(open_source(Path(path), form, columns), Selection(**selection)))
