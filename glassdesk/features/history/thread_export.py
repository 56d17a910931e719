"""Writes a thread as JSON, or as one HTML page that needs no other file."""

import json
from collections.abc import Sequence
from datetime import datetime

from glassdesk.core.assets import ASSETS
from glassdesk.core.steps import Step, StepFile
from glassdesk.features.history.transcript import TranscriptItem
from glassdesk.runtime.report import report_of
from glassdesk.store.records import RunRecord
from glassdesk.web.rendering import render_template


def as_json(thread_id: str, title: str, records: Sequence[RunRecord], before_edits: dict[str, list[Step]]) -> str:
    runs = [
        {
            "created_at": record.run.created_at.isoformat(),
            "messages": [{"role": each.role, "text": each.text} for each in record.messages if each.text],
            **report_of(record).model_dump(mode="json"),
            "changes_before_edit": [step.model_dump(mode="json") for step in before_edits.get(record.run.id, [])],
        }
        for record in records
    ]
    return json.dumps({"id": thread_id, "title": title, "runs": runs}, ensure_ascii=False, indent=2)


def as_html(title: str, began: datetime, items: Sequence[TranscriptItem], addresses: dict[str, str]) -> str:
    """Renders the page. A file whose id is not in `addresses` is only named."""
    styles = "".join((ASSETS / "public" / name).read_text("utf-8") for name in ("theme.css", "scenes.css"))
    return render_template("exported.html", title=title, began=began, items=items, addresses=addresses, styles=styles)


def files_in(items: Sequence[TranscriptItem]) -> list[StepFile]:
    """Lists the files and pictures that the page shows."""
    files = []
    for item in items:
        if item.step:
            files += [output for kind, output in item.outputs() if kind in ("file", "picture")]
    return files
