"""Exports a step's table or chart as a file that other programs open."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.cleaning import as_file_name
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.tools import File
from glassdesk.core.users import User
from glassdesk.store.tables.files import FileRow
from glassdesk.toolbox.jobs.runner import JobRunner

Format = Literal["xlsx", "csv", "png"]

PDF_JOB = "glassdesk.features.reports.jobs.pdf"
SHEET_JOB = "glassdesk.features.reports.jobs.sheet"
SECONDS = 60
XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
DOCX_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
# These are the formats for each kind of file, with their media types. The first is the default.
_FORMATS: dict[str, dict[str, str]] = {
    ROWS_TYPE: {"xlsx": XLSX_TYPE, "csv": "text/csv"},
    CHART_TYPE: {"png": "image/png"},
}


@dataclass(frozen=True)
class Exports:
    jobs: JobRunner
    font_folder: Path

    async def of(self, user: User, file: FileRow, format: str | None = None) -> File:
        """Returns a table or a chart in this format, or in its default one. Any other file is left as it is."""
        formats = _FORMATS.get(file.media_type, {})
        format = format or next(iter(formats), None)
        if not format:
            return File(file.name, file.media_type, file.content)
        if format not in formats:
            raise Invalid(_("This file cannot be had as %(format)s.", format=format))
        if file.media_type == CHART_TYPE:
            content = await self.draw_chart(user, json.loads(file.content), format)
        else:
            content = await self._write_sheet(user, file.content, format)
        return File(f"{as_file_name(file.name)}.{format}", formats[format], content)

    async def draw_chart(self, user: User, chart: dict[str, Any], format: str) -> bytes:
        """Typesets a report that has only this chart."""
        report = {"title": chart["title"], "children": [{"type": "chart", "number": 0, "title": chart["title"]}]}
        options = {"font_folder": str(self.font_folder), "format": format}
        done = await self.jobs.run(user.id, PDF_JOB, SECONDS, {}, report=report, charts=[chart], **options)
        return done.files["file"]

    async def _write_sheet(self, user: User, rows: bytes, format: str) -> bytes:
        done = await self.jobs.run(user.id, SHEET_JOB, SECONDS, {"rows": rows}, format=format)
        return done.files["file"]


def name_file(title: str, extension: str) -> str:
    """Returns a file's name for a title, which may end in the extension already."""
    return as_file_name(title.removesuffix(extension)) + extension
