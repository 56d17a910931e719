"""Describes what a step shows below itself: doubts, charts, pictures, sounds, files and links."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

from jinja2.filters import do_filesizeformat

from glassdesk.core.apps import REPLY_TYPE
from glassdesk.core.builtin_servers import DATA, carries_doubts, links_to_own_pages, opens_upload
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.doubts import describe_incomplete, doubts_in
from glassdesk.core.i18n import _
from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.steps import SUCCEEDED, Step, StepFile
from glassdesk.core.tools import Link
from glassdesk.text.query_words import describe_query
from glassdesk.web.views.card_values import shorten
from glassdesk.web.views.wording import as_plain_text

MAX_CELL = 300
# A browser can show these and run nothing. Any other, such as HTML or SVG, is only downloaded.
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
SOUNDS = ("audio/wav", "audio/x-wav", "audio/mpeg", "audio/mp3", "audio/ogg", "audio/mp4", "audio/webm", "audio/flac")
_NOT_DOWNLOADS = (ROWS_TYPE, CHART_TYPE, REPLY_TYPE)


class _Figure(str):
    """A figure is a number, kept as the text that the tool wrote."""


def outputs_of(step: Step) -> dict[str, Any] | None:
    """Returns the props of public/elements/StepFiles.jsx, or None if there is nothing to show.

    The links of a step inside a workflow are not shown below it.
    """
    links = []
    if not step.parent_id:
        links = [_describe_link(step, link) for link in step.links]
    files = [_describe_file(file) for file in step.files if file.media_type not in _NOT_DOWNLOADS]
    props = {
        "upload": _describe_upload(step),
        "doubts": doubts_of(step),
        "files": files,
        "links": links,
    }
    return props if any(props.values()) else None


def chart_paths_of(step: Step) -> list[str]:
    return [f"/api/files/{file.id}?format=plotly" for file in step.files if file.media_type == CHART_TYPE]


def doubts_of(step: Step) -> list[str]:
    """Lists what is in doubt about the result. A workflow's own step lists the doubts of all steps inside it."""
    if step.parent_id:
        return []
    if not carries_doubts(step.server):
        return [] if step.complete else [_("Incomplete: this may be only a part of the list.")]
    result = _parse_result(step)
    missing = [] if step.complete else [result.get("incomplete") or describe_incomplete()]
    unmatched = result.get("unmatched", "").splitlines() if step.server == DATA else []
    return [*missing, *unmatched, *doubts_in(step.server, result)]


def describe_counted(step: Step) -> dict[str, str] | None:
    """Says what a query has counted. If no words are sure to be true, it gives the query itself."""
    if (step.server, step.tool) != (DATA, "query") or step.status not in SUCCEEDED:
        return None
    sql = str(step.arguments.get("sql", ""))
    words = describe_query(sql)
    if words:
        return {"words": words}
    return {"words": _("This query cannot be put into plain words, so here it is as it ran:"), "query": sql}


def _describe_file(file: StepFile) -> dict[str, str]:
    if file.media_type in PICTURES:
        kind = "picture"
    elif file.media_type in SOUNDS:
        kind = "sound"
    else:
        kind = "file"
    return {"path": f"/api/files/{file.id}", "name": file.name, "kind": kind, "size": do_filesizeformat(file.size)}


def _describe_link(step: Step, link: Link) -> dict[str, str]:
    if links_to_own_pages(step.server):
        return {"name": link.name, "uri": "", "href": link.uri}
    if link.uri.lower().startswith(("https://", "http://")):
        return {"name": link.name, "uri": link.uri, "href": link.uri}
    query = urlencode({"server": step.server, "uri": link.uri})
    return {"name": link.name, "uri": link.uri, "panel": f"/attach?{query}"}


def preview_of(step: Step) -> dict[str, Any] | None:
    """Describes the first rows of a table that the step worked out, which its result holds."""
    if all(file.media_type != ROWS_TYPE for file in step.files):
        return None
    result = _parse_result(step)
    records = result.get("rows", [])
    count = result.get("row_count", "?")
    names = list(records[0]) if records else []
    if str(len(records)) == count:
        caption = _("Rows: %(n)s", n=count)
    else:
        caption = _("The first %(shown)d of %(n)s rows", shown=len(records), n=count)
    return {
        "columns": [{"name": name, "is_number": _has_figure(records, name)} for name in names],
        "rows": [[_cell_for(record.get(name)) for name in names] for record in records],
        "count": caption,
        "doubts": doubts_of(step),
    }


def _has_figure(records: list[dict[str, Any]], column: str) -> bool:
    return any(type(record.get(column)) is _Figure for record in records)


def _cell_for(value: object) -> str:
    if value is None:
        return ""
    return shorten(as_plain_text(value), MAX_CELL)


def _describe_upload(step: Step) -> dict[str, Any] | None:
    """Says what was understood of an upload that the step has opened."""
    if not opens_upload(step.server, step.tool) or step.status != "ok" or step.files:
        return None
    result = _parse_result(step)
    if not result:
        return None
    tables = [
        {
            "name": table["table"],
            "count": _("Rows: %(n)s", n=table["rows"]),
            "columns": [_split_column(column) for column in table["columns"].split(", ")],
            "notes": table.get("notes", []),
            "link": {"path": f"/files/tables/{quote(table['table'])}", "text": _("See or correct how it was read")},
        }
        for table in result.get("tables", [])
    ]
    pages = _("Pages: %(n)s", n=result["pages"]) if "pages" in result else ""
    return {"name": result["file"], "tables": tables, "pages": pages, "notes": result.get("notes", [])}


def _split_column(column: str) -> tuple[str, str]:
    name, _space, sql_type = column.rpartition(" ")
    return name, sql_type


def _parse_result(step: Step) -> dict[str, Any]:
    """Returns the result as an object. That is empty if the result is not JSON, as when it was withheld."""
    with suppress(ValueError):
        return dict(json.loads(step.result or "", parse_float=_Figure, parse_int=_Figure))
    return {}
