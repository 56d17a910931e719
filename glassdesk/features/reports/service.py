"""A step's table or chart as a file that other programs open."""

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
from glassdesk.toolbox.jobs.runner import Jobs

Format = Literal["xlsx", "csv", "png"]

PDF_JOB = "glassdesk.features.reports.jobs.pdf"
SHEET_JOB = "glassdesk.features.reports.jobs.sheet"
SECONDS = 60
# The first is the usual one.
_FORMATS: dict[str, dict[str, str]] = {
    ROWS_TYPE: {"xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "csv": "text/csv"},
    CHART_TYPE: {"png": "image/png"},
}


@dataclass(frozen=True)
class Exports:
    jobs: Jobs
    font_folder: Path

    async def of(self, user: User, file: FileRow, format: str | None = None) -> File:
        """Any other file is left as it is."""
        formats = _FORMATS.get(file.media_type, {})
        if not (format := format or next(iter(formats), None)):
            return File(file.name, file.media_type, file.content)
        if format not in formats:
            raise Invalid(_("This file cannot be had as %(format)s.", format=format))
        if file.media_type == CHART_TYPE:
            chart = json.loads(file.content)
            report = {
                "title": chart["title"],
                "children": [{"type": "chart", "file": "0.svg", "title": chart["title"]}],
            }
            content = (await self.typeset(user, report, [chart], format))[0]
        else:
            content = (await self.jobs.run(user.id, SHEET_JOB, SECONDS, {"rows": file.content}, format=format)).files[
                "file"
            ]
        return File(f"{as_file_name(file.name)}.{format}", formats[format], content)

    async def typeset(
        self, user: User, report: dict[str, Any], charts: list[dict[str, Any]], format: str
    ) -> tuple[bytes, list[str]]:
        """With the signs that no font has."""
        options = {"font_folder": str(self.font_folder), "format": format}
        done = await self.jobs.run(user.id, PDF_JOB, SECONDS, {}, report=report, charts=charts, **options)
        return done.files["file"], done.value
