"""What a step shows below itself: tables, charts, pictures, sounds, files and links."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from jinja2.filters import do_filesizeformat

from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.doubts import SERVERS_WITH_DOUBTS, doubts_in
from glassdesk.core.i18n import _
from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.steps import Step, StepFile
from glassdesk.core.tools import UPLOADS, Link
from glassdesk.web.views.wording import plain

MAX_CELL = 300
# A browser can show these and run nothing. Any other, such as HTML or SVG, is only downloaded.
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
SOUNDS = ("audio/wav", "audio/x-wav", "audio/mpeg", "audio/mp3", "audio/ogg", "audio/mp4", "audio/webm", "audio/flac")


class _Figure(str):
    """A number, as the tool wrote it."""


def step_files(step: Step) -> dict[str, Any] | None:
    """The props of public/elements/StepFiles.jsx. A workflow's tables and links stay in its steps."""
    tables = [_table(step, file) for file in step.files if file.media_type == ROWS_TYPE and not step.parent_id]
    files = [_file(file) for file in step.files if file.media_type not in (ROWS_TYPE, CHART_TYPE)]
    props = {
        "tables": tables,
        "upload": _understood(step),
        "doubts": [] if tables else _doubts(step),
        "files": files,
        "links": [_link(step, to) for to in step.links if not step.parent_id],
    }
    return props if any(props.values()) else None


def chart_paths(step: Step) -> list[str]:
    return [f"/api/files/{file.id}?format=plotly" for file in step.files if file.media_type == CHART_TYPE]


def _doubts(step: Step) -> list[str]:
    """A workflow's step names those of all steps inside it."""
    if step.parent_id or step.server not in SERVERS_WITH_DOUBTS:
        return []
    return doubts_in(step.server, _parsed(step))


def _file(file: StepFile) -> dict[str, str]:
    kind = "picture" if file.media_type in PICTURES else "sound" if file.media_type in SOUNDS else "file"
    return {"path": f"/api/files/{file.id}", "name": file.name, "kind": kind, "size": do_filesizeformat(file.size)}


def _link(step: Step, to: Link) -> dict[str, str]:
    if to.uri.lower().startswith(("https://", "http://")):
        return {"name": to.name, "uri": to.uri, "href": to.uri}
    return {"name": to.name, "uri": to.uri, "panel": "/attach?" + urlencode({"server": step.server, "uri": to.uri})}


def _table(step: Step, file: StepFile) -> dict[str, Any]:
    told = _parsed(step)
    records, count = told.get("rows", []), told.get("row_count", "?")
    names = list(records[0]) if records else []
    is_whole = str(len(records)) == count
    return {
        "columns": [
            {"name": name, "is_number": any(type(each.get(name)) is _Figure for each in records)} for name in names
        ],
        "rows": [
            ["" if each.get(name) is None else plain(each[name])[:MAX_CELL] for name in names] for each in records
        ],
        "count": _("Rows: %(n)s", n=count)
        if is_whole
        else _("The first %(shown)d of %(n)s rows", shown=len(records), n=count),
        "doubts": told.get("doubts", "").splitlines(),
        "downloads": [
            {"name": name, "path": f"/api/files/{file.id}?format={name.lower()}"} for name in ("CSV", "XLSX")
        ],
    }


def _understood(step: Step) -> dict[str, Any] | None:
    if (
        (step.server, step.tool, step.status) != (UPLOADS, "open_file", "ok")
        or step.files
        or not (told := _parsed(step))
    ):
        return None
    tables = [
        {
            "name": table["table"],
            "count": _("Rows: %(n)s", n=table["rows"]),
            "columns": [column.rpartition(" ")[::2] for column in table["columns"].split(", ")],
            "notes": table.get("notes", []),
        }
        for table in told.get("tables", [])
    ]
    pages = _("Pages: %(n)s", n=told["pages"]) if "pages" in told else ""
    return {"name": told["file"], "tables": tables, "pages": pages, "notes": told.get("notes", [])}


def _parsed(step: Step) -> dict[str, Any]:
    """Gives nothing for a result that is no JSON, such as one that was withheld."""
    with suppress(ValueError):
        return dict(json.loads(step.result or "", parse_float=_Figure, parse_int=_Figure))
    return {}
