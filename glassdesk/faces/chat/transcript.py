"""Turns events into what Chainlit's page shows. A resumed thread and a live one both come this way."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from glassdesk.core.bounds import is_small
from glassdesk.core.builtin_servers import has_inner_steps, keeps_rows_in_parts
from glassdesk.core.changes import is_proposal
from glassdesk.core.events import Event, RunEnded, Said, Sourced, StepEvent, Text
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import title
from glassdesk.faces.chat.answer_actions import actions_for, has_calls
from glassdesk.faces.chat.compat.messages import (
    Change,
    Item,
    make_chart,
    make_element,
    make_failure,
    make_folded_text,
    make_message,
    make_notice,
    make_step,
    make_user_message,
)
from glassdesk.faces.chat.details import (
    approval_card_for,
    question_card_for,
    receipt_for_replaced_runs,
    receipt_for_run,
    shared_card_for,
)
from glassdesk.faces.chat.markdown import escape_for_display, mark_figures
from glassdesk.faces.chat.shared_cards import SharedCards
from glassdesk.web.views.changes import describe_part
from glassdesk.web.views.outputs import chart_paths_of, outputs_of
from glassdesk.web.views.receipts import describe_not_undone
from glassdesk.web.views.steps import live_details_of
from glassdesk.web.views.tables import describe_size, find_answer_tables, table_of
from glassdesk.web.views.wording import Look, headline_of, join_parts, look_of

# These are the names of Lucide's icons. public/chat.css colours a step by its icon.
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
    app_run_ids: set[str] = field(default_factory=set)  # the runs that an app has asked for, and not the user
    chat_run_ids: set[str] = field(default_factory=set)  # the runs in which an assistant answers
    regenerating_ids: set[str] = field(default_factory=set)  # the runs that answer the message before them again
    verdicts: dict[str, bool] = field(default_factory=dict)  # whether each rated answer was good, by its run's id
    _pieces: dict[str, list[str]] = field(
        default_factory=dict
    )  # the text so far of the message that streams, by its id
    _cards: dict[str, str] = field(default_factory=dict)  # the id of each open card, by its step's
    _shared_cards: SharedCards = field(default_factory=SharedCards)
    _steps: dict[str, Step] = field(default_factory=dict)  # those of the whole thread
    _step_ids_of_run: dict[str, None] = field(default_factory=dict)  # a set that keeps its order
    _answer: tuple[str, str] | None = None  # the id and text of the run's last message
    _working_run_id: str | None = None  # the run whose answer was regenerated, if it made the turn's calls

    def for_next_run(self) -> "Transcript":
        """Returns an empty transcript that knows the earlier steps, since the next run's figures may point to them."""
        return Transcript(self.root, _steps=self._steps)

    async def draw(self, events: Sequence[Event]) -> list[Change]:
        """Adds the events. If a step has large arguments, it works in another thread, so that nobody else waits."""
        steps = [event.step for event in events if isinstance(event, StepEvent)]
        if all(is_small(step.arguments) for step in [*steps, *self._shared_cards.steps]):
            return self.add(events)
        return await asyncio.to_thread(self.add, events)

    def add(self, events: Iterable[Event]) -> list[Change]:
        """Adds the events, and returns what the page must be sent. A run of tokens becomes one change."""
        changes: list[Change] = []
        streaming_id = None
        for event in events:
            if isinstance(event, Text) and event.message_id in self._pieces:
                streaming_id = event.message_id
                self._pieces[streaming_id].append(event.text)
                continue
            # Any other event ends the message that was streaming.
            changes += [self._draw_text(message_id, streaming=False) for message_id in self._pieces]
            self._pieces = {}
            if isinstance(event, Text):
                streaming_id = event.message_id
                self._pieces[streaming_id] = [event.text]
            else:
                streaming_id = None
                changes += self._draw_event(event)
        changes += self._draw_shared_cards()
        if streaming_id:
            changes.append(self._draw_text(streaming_id, streaming=True))
        return changes

    def leave_out(self, events: Iterable[Event]) -> None:
        """Puts a button in the place of the thread's first runs. Later figures may still point to their steps."""
        self._steps.update((event.step.id, event.step) for event in events if isinstance(event, StepEvent))
        self._put_block("earlier", "Earlier", {"text": _("Show earlier messages")})

    def add_changes_before_edit(self, run_id: str, changes: list[Step]) -> None:
        """Shows the writes of the runs that this one has replaced.

        It returns nothing to send, since an edit always redraws the whole page.
        """
        self._put_message(make_notice(f"edit-{run_id}", describe_not_undone(changes)))
        for step in changes:
            list(self._draw_step(step))
        self._put_block(f"edit-receipt-{run_id}", "Receipt", receipt_for_replaced_runs(changes))
        self._step_ids_of_run = {}

    def add_replaced_answer(self, events: Sequence[Event]) -> None:
        """Shows a run whose answer has been regenerated, with that answer folded.

        Its steps go into the receipt of the turn's last run. Regenerating redraws the page, so nothing is returned.
        """
        shown = [event for event in events if not isinstance(event, RunEnded)]
        self.add(shown)
        self._pieces = {}
        if not self._working_run_id and has_calls(self._steps[step_id] for step_id in self._step_ids_of_run):
            self._working_run_id = events[0].run_id
        if self._answer:
            message_id, text = self._answer
            self._put_message(make_folded_text(message_id, _("Earlier answer"), escape_for_display(text)))
            self._answer = None

    def _draw_event(self, event: Said | StepEvent | RunEnded) -> Iterator[Change]:
        match event:
            case Said(type="asked") if event.run_id in self.regenerating_ids:
                pass  # the message stands above already
            case Said(type="asked") if event.run_id not in self.app_run_ids:
                yield self._put_message(make_user_message(event.message_id, event.text))
            case Said():
                yield self._put_message(make_notice(event.message_id, event.text))
            case StepEvent():
                yield from self._draw_step(event.step)
            case RunEnded():
                yield from self._draw_ending(event)

    def _draw_ending(self, event: RunEnded) -> Iterator[Change]:
        if event.status == "cancelled":
            yield self._put_message(make_notice(f"end-{event.run_id}", _("Stopped.")))
        elif event.error:
            yield self._put_message(make_failure(f"end-{event.run_id}", event.error))
        if self._is_mere_read_by_app(event.run_id):  # the app shows its result
            self._step_ids_of_run = {}
            return
        cited = dict.fromkeys(figure.source or "" for figure in event.figures)
        sources = [self._linkable_step_for(step_id) for step_id in cited if step_id in self._steps]
        if self._answer and event.figures:
            message_id, text = self._answer
            figures = [self._linkable_figure_for(figure) for figure in event.figures]
            titles = {step.id: title(step.server, step.tool) for step in sources}
            yield self._put_message(make_message(message_id, mark_figures(text, figures, titles), streaming=False))
        for step in find_answer_tables([self._steps[step_id] for step_id in self._step_ids_of_run], cited):
            yield from self._put_block(f"table-{step.id}", "AnswerTable", table_of(step, "answer") or {})
        steps = [self._linkable_step_for(step_id) for step_id in self._step_ids_of_run]
        if steps or self._answer or event.error:
            props = receipt_for_run(steps, sources, event) | {"actions": self._actions_for(steps, event)}
            yield from self._put_block(f"receipt-{event.run_id}", "Receipt", props)
        self._step_ids_of_run = {}
        self._answer = None
        self._working_run_id = None

    def _actions_for(self, steps: list[Step], end: RunEnded) -> Item:
        working_run_id = self._working_run_id or end.run_id
        answer = self._answer[1] if self._answer else ""
        is_chat = end.run_id in self.chat_run_ids
        return actions_for(steps, end, working_run_id, answer, is_chat, self.verdicts.get(end.run_id))

    def _is_mere_read_by_app(self, run_id: str) -> bool:
        steps = [self._steps[step_id] for step_id in self._step_ids_of_run]
        return run_id in self.app_run_ids and not any(step.may_have_written or step.approval for step in steps)

    def _linkable_step_for(self, step_id: str) -> Step:
        """Returns a step whose id begins with those of the steps around it, so that a link can open each in turn."""
        step = self._steps[step_id]
        if not step.parent_id:
            return step
        parent = self._linkable_step_for(step.parent_id)
        return step.model_copy(update={"id": f"{parent.id}_{step.id}"})

    def _linkable_figure_for(self, figure: Sourced) -> Sourced:
        if figure.source not in self._steps:
            return figure
        return figure.model_copy(update={"source": self._linkable_step_for(figure.source).id})

    def _draw_text(self, message_id: str, streaming: bool) -> Change:
        text = "".join(self._pieces[message_id])
        self._answer = (message_id, text)
        return self._put_message(make_message(message_id, escape_for_display(text), streaming=streaming))

    def _draw_step(self, step: Step) -> Iterator[Change]:
        self._steps[step.id] = step
        self._step_ids_of_run[step.id] = None
        is_open = has_inner_steps(step.server)
        headline = join_parts(headline_of(step), describe_size(step))
        yield self._put_message(make_step(step.id, headline, _icon_for(step), step.parent_id, is_open))
        yield self._put_element(make_element(step.id, "StepDetails", live_details_of(step)))
        yield from self._draw_progress(step)
        yield from self._draw_card(step)
        if step.opens_app:
            yield from self._put_block(f"app-{step.id}", "StepApp", {"step": step.id})
        outputs = outputs_of(step)
        if outputs:
            yield from self._put_block(f"files-{step.id}", "StepFiles", outputs)
        charts = chart_paths_of(step)
        if charts:
            chart_id = f"chart-{step.id}"
            yield self._put_message(make_message(chart_id, ""))
            yield self._put_element(make_chart(chart_id, self.root + charts[0]))

    def _draw_progress(self, step: Step) -> Iterator[Change]:
        """Shows a bar below a step while it applies a change set, or fetches pages whose total is known."""
        bar_id = f"progress-{step.id}"
        has_progress = step.status == "running" and step.progress is not None and step.log
        if step.status == "running" and is_proposal(step.server):
            if bar_id not in self.messages:  # it keeps itself fresh
                yield from self._put_block(bar_id, "ChangeProgress", describe_part(step.id, "progress"))
        elif has_progress and keeps_rows_in_parts(step.server, step.tool):
            yield from self._put_block(bar_id, "StepProgress", {"share": step.progress, "text": step.log[-1]})
        elif bar_id in self.messages:
            yield from self._remove_block(bar_id)

    def _draw_card(self, step: Step) -> Iterator[Change]:
        """Shows the question or approval that a step waits for, and removes a card that it has done with."""
        # Each time of asking has its own id, since Chainlit would keep the code of the element that had the id before.
        asked = step.question or step.approval
        is_sharing = self._shared_cards.note(step)
        card_id = f"card-{asked.id}" if asked and step.status == "waiting" and not is_sharing else None
        shown_id = self._cards.pop(step.id, None)
        if shown_id and shown_id != card_id:
            yield from self._remove_block(shown_id)
        if card_id:
            self._cards[step.id] = card_id
            props = question_card_for(step, step.question) if step.question else approval_card_for(step)
            yield from self._put_block(card_id, "Card", props)

    def _draw_shared_cards(self) -> Iterator[Change]:
        for shown_id, card in self._shared_cards.take_changed():
            if shown_id:
                yield from self._remove_block(shown_id)
            if card.id:
                yield from self._put_block(card.id, "Card", shared_card_for(card.id, list(card.steps.values())))

    def _remove_block(self, message_id: str) -> list[Change]:
        return [("remove_element", self.elements.pop(message_id)), ("delete_message", self.messages.pop(message_id))]

    def _put_block(self, message_id: str, name: str, props: Item) -> list[Change]:
        """Adds an element in an empty message of its own."""
        return [
            self._put_message(make_message(message_id, "")),
            self._put_element(make_element(message_id, name, props)),
        ]

    def _put_message(self, message: Item) -> Change:
        self.messages[message["id"]] = message
        return "new_message", message  # the page updates a message that it has already

    def _put_element(self, element: Item) -> Change:
        self.elements[element["id"]] = element
        return "element", element


def _icon_for(step: Step) -> str:
    if step.kind in ("thinking", "memory") and step.status == "ok":
        return "brain"
    return _ICONS[look_of(step)]
