"""Turns a stored run into the items that its chat showed, in order, for the replay and for an export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from markdown_it import MarkdownIt
from markupsafe import Markup

from glassdesk.core.apps import REPLY_TYPE
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.events import Sourced, Usage
from glassdesk.core.i18n import _
from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.steps import Step
from glassdesk.store.records import RunRecord
from glassdesk.text.markdown import apply_edits, breaks_in_cells, escapes_for, prose_in
from glassdesk.web.views.outputs import PICTURES, outputs_of, preview_of
from glassdesk.web.views.receipts import describe_not_undone, describe_unsourced, receipt_of
from glassdesk.web.views.steps import details_of
from glassdesk.web.views.wording import Look, describe_usage, headline_of, look_of

ItemKind = Literal["user", "assistant", "notice", "error", "step", "receipt"]

_KINDS_BY_ROLE: dict[str, ItemKind] = {"user": "user", "assistant": "assistant"}

# It renders no HTML, and no picture, since a picture could be loaded from any host.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image")


@dataclass(frozen=True)
class TranscriptItem:
    kind: ItemKind
    text: str
    step: Step | None = None
    inside: list["TranscriptItem"] = field(default_factory=list)

    @property
    def html(self) -> Markup:
        prose = prose_in(self.text)
        return Markup(_MARKDOWN.render(apply_edits(self.text, escapes_for(prose) + breaks_in_cells(prose))))

    @property
    def look(self) -> Look:
        assert self.step
        return look_of(self.step)

    @property
    def details(self) -> dict[str, Any]:
        assert self.step
        return details_of(self.step)

    def outputs(self) -> Iterator[tuple[str, Any]]:
        """Yields the step's tables, links and files, each with its kind, and then those of the steps inside it."""
        assert self.step
        shown = outputs_of(self.step) or {}
        table = preview_of(self.step)
        if table and not self.step.parent_id:
            yield "table", table
        for link in shown.get("links", ()):
            yield "link", link
        for file in self.step.files:
            if file.media_type in (CHART_TYPE, *PICTURES):
                yield "picture", file
            elif file.media_type not in (ROWS_TYPE, REPLY_TYPE):
                yield "file", file
        for inner in self.inside:
            yield from inner.outputs()


def transcript_of_thread(records: Sequence[RunRecord], before_edits: dict[str, list[Step]]) -> list[TranscriptItem]:
    items = []
    for record in records:
        changes = before_edits.get(record.run.id)
        if changes:
            items += _describe_changes_before_edit(changes)
        items += transcript_of_run(record)
    return items


def transcript_of_run(record: RunRecord) -> list[TranscriptItem]:
    steps = [Step.model_validate(row) for row in record.steps]
    by_id = {step.id: TranscriptItem("step", headline_of(step), step) for step in steps}
    for step in steps:
        if step.parent_id:
            by_id[step.parent_id].inside.append(by_id[step.id])
    placed = [(row.seq, by_id[row.id]) for row in record.steps if not row.parent_id]
    for message in record.messages:
        if message.role == "user" and record.run.regenerates:
            placed.append((message.seq, TranscriptItem("notice", _("The answer was regenerated."))))
        elif message.text.strip():
            kind = _KINDS_BY_ROLE.get(message.role, "notice")
            placed.append((message.seq, TranscriptItem(kind, message.text)))
    placed.sort(key=lambda pair: pair[0])
    return [item for _seq, item in placed] + list(_describe_ending(record, steps))


def _describe_changes_before_edit(changes: Sequence[Step]) -> list[TranscriptItem]:
    """Shows the writes of the runs that an edit has replaced."""
    return [
        TranscriptItem("notice", describe_not_undone(changes)),
        *(TranscriptItem("step", headline_of(step), step) for step in changes),
        TranscriptItem("receipt", "\n".join(text for text, _step in receipt_of(changes))),
    ]


def _describe_ending(record: RunRecord, steps: list[Step]) -> Iterator[TranscriptItem]:
    run = record.run
    if run.ending is None:
        yield TranscriptItem("notice", _("This had not ended yet."))
        return
    if run.ending != "done":
        if run.error:
            yield TranscriptItem("error", run.error)
        else:
            yield TranscriptItem("notice", _("Stopped."))
    lines = [text for text, _step in receipt_of(steps)]
    lines.append(describe_unsourced([Sourced(**figure) for figure in run.figures]))
    if run.input_tokens or run.output_tokens:
        lines.append(describe_usage(Usage.model_validate(run)))
    yield TranscriptItem("receipt", "\n".join(line for line in lines if line))
