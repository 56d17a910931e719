"""Turns events into what Chainlit's page shows. A resumed thread and a live one both come this way."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from glassdesk.core.bounds import is_small
from glassdesk.core.events import Event, RunEnded, Said, StepEvent, Text
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import WORKFLOWS, title
from glassdesk.faces.chat.details import approval_card, question_card, receipt_before_edit, run_receipt
from glassdesk.faces.chat.markdown import as_text, for_display, with_marks
from glassdesk.web.views.outputs import chart_paths, step_files
from glassdesk.web.views.steps import step_details
from glassdesk.web.views.wording import Look, headline, look_of, not_undone

Item = dict[str, Any]
# The name of one of Chainlit's socket messages, and its payload.
Change = tuple[Literal["new_message", "delete_message", "element", "remove_element"], Item]

AUTHOR = "Glassdesk"

# Lucide's names. public/chat.css colours a step by its icon.
_ICONS: dict[Look, str] = {
    "running": "loader-circle",
    "waiting": "hand",
    "ok": "circle-check",
    "sent": "send",
    "error": "circle-x",
    "denied": "ban",
    "mocked": "flask-conical",
    "cached": "archive",
    "cancelled": "circle-stop",
    "unknown": "triangle-alert",
}


@dataclass
class Transcript:
    root: str = ""  # the path that Glassdesk is served under
    messages: dict[str, Item] = field(default_factory=dict)
    elements: dict[str, Item] = field(default_factory=dict)
    _texts: dict[str, list[str]] = field(default_factory=dict)
    _cards: dict[str, str] = field(default_factory=dict)  # by step
    _steps: dict[str, Step] = field(default_factory=dict)  # of the whole thread
    _steps_of_run: dict[str, None] = field(default_factory=dict)
    _answer: tuple[str, str] | None = None  # the id and text of the run's last message

    def going_on(self) -> "Transcript":
        """For the thread's next run, whose figures may point to earlier steps."""
        return Transcript(self.root, _steps=self._steps)

    async def draw(self, events: Sequence[Event]) -> list[Change]:
        """Adds the events: in another thread if a step has large arguments, so that nobody else waits for it."""
        if all(is_small(event.step.arguments) for event in events if isinstance(event, StepEvent)):
            return self.add(events)
        return await asyncio.to_thread(self.add, events)

    def add(self, events: Iterable[Event]) -> list[Change]:
        """Returns what the page must be sent. A run of tokens becomes one change."""
        changes: list[Change] = []
        growing = None
        for event in events:
            if isinstance(event, Text) and event.message_id in self._texts:
                self._texts[growing := event.message_id].append(event.text)
                continue
            changes += [self._text(id, streaming=False) for id in self._texts]
            self._texts, growing = {}, None
            if isinstance(event, Text):
                self._texts[growing := event.message_id] = [event.text]
            else:
                changes += self._changes(event)
        return [*changes, self._text(growing, streaming=True)] if growing else changes

    def add_changes_before_edit(self, run_id: str, changes: list[Step]) -> None:
        """Shows the writes of the runs that this one has replaced. An edit always redraws the whole page."""
        self._put(notice(f"edit-{run_id}", not_undone(changes)))
        for step in changes:
            list(self._step(step))
        self._put(message(f"edit-receipt-{run_id}", ""))
        self._attach(f"edit-receipt-{run_id}", "Receipt", receipt_before_edit(changes))
        self._steps_of_run = {}

    def _changes(self, event: Said | StepEvent | RunEnded) -> Iterator[Change]:
        match event:
            case Said(type="asked"):
                yield self._put(message(event.message_id, event.text, type="user_message"))
            case Said():
                yield self._put(notice(event.message_id, event.text))
            case StepEvent():
                yield from self._step(event.step)
            case RunEnded():
                yield from self._ending(event)

    def _ending(self, event: RunEnded) -> Iterator[Change]:
        if event.status == "cancelled":
            yield self._put(notice(f"end-{event.run_id}", _("Stopped.")))
        elif event.error:
            yield self._put(failure(f"end-{event.run_id}", event.error))
        cited = dict.fromkeys(figure.source or "" for figure in event.figures)
        sources = [self._linked(id) for id in cited if id in self._steps]
        if self._answer and event.figures:
            figures = [
                each.model_copy(update={"source": self._linked(each.source).id}) if each.source in self._steps else each
                for each in event.figures
            ]
            marked = with_marks(self._answer[1], figures, {step.id: title(step.server, step.tool) for step in sources})
            yield self._put(message(self._answer[0], marked, streaming=False))
        steps = list(map(self._linked, self._steps_of_run))
        if steps or self._answer or event.error:
            yield self._put(message(f"receipt-{event.run_id}", ""))
            yield self._attach(f"receipt-{event.run_id}", "Receipt", run_receipt(steps, sources, event))
        self._steps_of_run, self._answer = {}, None

    def _linked(self, step_id: str) -> Step:
        """With those that it is inside before its id, so that a link can open each in turn."""
        step = self._steps[step_id]
        return (
            step.model_copy(update={"id": f"{self._linked(step.parent_id).id}_{step.id}"}) if step.parent_id else step
        )

    def _text(self, message_id: str, streaming: bool) -> Change:
        self._answer = message_id, "".join(self._texts[message_id])
        return self._put(message(message_id, for_display(self._answer[1]), streaming=streaming))

    def _step(self, step: Step) -> Iterator[Change]:
        self._steps[step.id], self._steps_of_run[step.id] = step, None
        # Chainlit makes a step collapsible only if it has output, so it gets a blank one.
        icon = "brain" if step.kind in ("thinking", "memory") and step.status == "ok" else _ICONS[look_of(step)]
        nesting = {"parentId": step.parent_id, "defaultOpen": step.server == WORKFLOWS}
        yield self._put(message(step.id, " ", type="tool", name=headline(step), metadata={"icon": icon}, **nesting))
        yield self._attach(step.id, "StepDetails", step_details(step))
        # One for each time of asking, since Chainlit would keep the code of the element that had the id before.
        asked = step.question or step.approval
        card_id = f"card-{asked.id}" if asked and step.status == "waiting" else None
        if (shown := self._cards.pop(step.id, None)) and shown != card_id:
            yield "remove_element", self.elements.pop(shown)
            yield "delete_message", self.messages.pop(shown)
        if card_id:
            self._cards[step.id] = card_id
            yield self._put(message(card_id, ""))
            yield self._attach(
                card_id, "Card", question_card(step, step.question) if step.question else approval_card(step)
            )
        if props := step_files(step):
            yield self._put(message(f"files-{step.id}", ""))
            yield self._attach(f"files-{step.id}", "StepFiles", props)
        for path in chart_paths(step)[:1]:
            yield self._put(message(id := f"chart-{step.id}", ""))
            self.elements[id] = {
                "id": id,
                "forId": id,
                "type": "plotly",
                "display": "inline",
                "name": "",
                "url": self.root + path,
            }
            yield "element", self.elements[id]

    def _put(self, item: Item) -> Change:
        self.messages[item["id"]] = item
        return "new_message", item  # the page updates a message that it has already

    def _attach(self, message_id: str, name: str, props: Item) -> Change:
        element = {"id": message_id, "forId": message_id, "type": "custom", "display": "inline", "name": name}
        self.elements[message_id] = element | {"props": props}
        return "element", self.elements[message_id]


def message(message_id: str, output: str, **fields: object) -> Item:
    return {"id": message_id, "type": "assistant_message", "name": AUTHOR, "output": output, **fields}


def notice(message_id: str, text: str) -> Item:
    return message(message_id, as_text(text), metadata={"icon": "info"})


def failure(message_id: str, text: str) -> Item:
    return message(message_id, as_text(text), isError=True)
