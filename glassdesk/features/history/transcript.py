"""A stored run as the things that its chat showed, in order: for the replay, and for an export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from markdown_it import MarkdownIt
from markupsafe import Markup

from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.events import Sourced, Usage
from glassdesk.core.i18n import _
from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.steps import Step
from glassdesk.store.records import RunRecord
from glassdesk.text.markdown import as_written
from glassdesk.web.views.outputs import PICTURES, step_files
from glassdesk.web.views.steps import step_details
from glassdesk.web.views.wording import Look, headline, look_of, not_found, not_undone, receipt, usage_words

# No HTML, and no picture, which could be any host's.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image")


@dataclass(frozen=True)
class TranscriptItem:
    kind: Literal["user", "assistant", "notice", "error", "step", "receipt"]
    text: str
    step: Step | None = None
    inside: list["TranscriptItem"] = field(default_factory=list)

    @property
    def html(self) -> Markup:
        return Markup(_MARKDOWN.render(as_written(self.text)))

    @property
    def look(self) -> Look:
        assert self.step
        return look_of(self.step)

    @property
    def details(self) -> dict[str, Any]:
        assert self.step
        return step_details(self.step)

    def outputs(self) -> Iterator[tuple[str, Any]]:
        """Its tables, files and links, and those of the steps inside it."""
        assert self.step
        shown = step_files(self.step) or {}
        yield from (("table", table) for table in shown.get("tables", ()))
        yield from (("link", link) for link in shown.get("links", ()))
        for file in self.step.files:
            if file.media_type != ROWS_TYPE:
                yield "picture" if file.media_type in (CHART_TYPE, *PICTURES) else "file", file
        for scene in self.inside:
            yield from scene.outputs()


def scenes_of(record: RunRecord) -> list[TranscriptItem]:
    steps = [Step.model_validate(row) for row in record.steps]
    by_id = {step.id: TranscriptItem("step", headline(step), step) for step in steps}
    for step in steps:
        if step.parent_id:
            by_id[step.parent_id].inside.append(by_id[step.id])
    placed = [(row.seq, by_id[row.id]) for row in record.steps if not row.parent_id]
    kinds: dict[str, Any] = {"user": "user", "assistant": "assistant"}
    placed += [
        (row.seq, TranscriptItem(kinds.get(row.role, "notice"), row.text))
        for row in record.messages
        if row.text.strip()
    ]
    return [scene for _seq, scene in sorted(placed, key=lambda pair: pair[0])] + list(_ending(record, steps))


def scenes_before_edit(changes: Sequence[Step]) -> list[TranscriptItem]:
    """Shows the writes of the runs that an edit has replaced."""
    return [
        TranscriptItem("notice", not_undone(changes)),
        *(TranscriptItem("step", headline(step), step) for step in changes),
        TranscriptItem("receipt", "\n".join(text for text, _step in receipt(changes))),
    ]


def _ending(record: RunRecord, steps: list[Step]) -> Iterator[TranscriptItem]:
    run = record.run
    if run.ending is None:
        yield TranscriptItem("notice", _("This is still running."))
        return
    if run.ending != "done":
        yield TranscriptItem("error", run.error) if run.error else TranscriptItem("notice", _("Stopped."))
    usage = usage_words(Usage.model_validate(run)) if run.input_tokens or run.output_tokens else ""
    lines = [*(text for text, _step in receipt(steps)), not_found([Sourced(**each) for each in run.figures]), usage]
    yield TranscriptItem("receipt", "\n".join(filter(None, lines)))
