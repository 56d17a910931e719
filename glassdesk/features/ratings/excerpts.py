"""Makes the part of a chat that goes to the admins with a rating. It starts from the form in which a chat is shared."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from markupsafe import Markup
from pydantic import BaseModel

from glassdesk.agent.recalled import memories_listed_in
from glassdesk.core.builtin_servers import MEMORIES
from glassdesk.core.i18n import _
from glassdesk.features.evals.cases import ExpectedCall, draft_case
from glassdesk.features.history.transcript import TranscriptItem
from glassdesk.features.sharing.redaction import find_withheld_steps, redact
from glassdesk.store.records import RunRecord
from glassdesk.text.masking.masker import Masker


class Excerpt(BaseModel):
    """An excerpt holds one message with its answer and its calls, and no tool's result."""

    before: list[str]  # These are the user's earlier messages, if they chose to send them.
    message: str
    calls: list[ExpectedCall]
    answer: str
    error: str | None
    facts: list[str]  # These are the answer's figures that came from results.

    @property
    def answer_as_html(self) -> Markup:
        return TranscriptItem("assistant", self.answer).html


def make_excerpt(
    thread: Sequence[RunRecord], masker: Masker, saved_memories: Collection[str], readers_of_memories: Collection[str]
) -> Excerpt:
    """Returns the excerpt for the thread's last run, without secrets, memories and the calls that were made of them."""
    withheld = find_withheld_steps(thread, readers_of_memories)
    redacted = redact(thread, withheld, masker)
    for record in redacted:
        record.steps = [step for step in record.steps if step.id not in withheld]
    case = draft_case(redacted)
    last = redacted[-1]
    memories = _pattern_for({*saved_memories, *_memories_in(thread)})
    answer = _leave_out(memories, last.answer)
    return Excerpt(
        before=_leave_out(memories, case.before),
        message=_leave_out(memories, case.message),
        calls=[
            ExpectedCall(server=call.server, tool=call.tool, arguments=_leave_out(memories, call.arguments))
            for call in case.calls or []
        ],
        answer=answer,
        error=_leave_out(memories, last.run.error),
        facts=[fact for fact in case.facts if isinstance(fact, str) and fact in answer],
    )


def _memories_in(thread: Sequence[RunRecord]) -> set[str]:
    """Collects what the chat has recalled, remembered or forgotten, since that may no longer be saved."""
    texts: set[str] = set()
    for record in thread:
        for step in record.steps:
            if step.server == MEMORIES:
                texts |= memories_listed_in(step.result or "")
                texts |= {str(step.arguments.get(name) or "") for name in ("text", "replaces")}
    return texts


def _pattern_for(memories: Collection[str]) -> re.Pattern[str] | None:
    """Returns a pattern that finds each memory in any case and spacing, and without its full stop."""
    word_lists = [memory.strip().rstrip(".。").split() for memory in sorted(memories, key=len, reverse=True)]
    choices = [r"\s+".join(map(re.escape, words)) for words in word_lists if words]
    if not choices:
        return None
    return re.compile("|".join(choices), re.IGNORECASE)


def _leave_out(memories: re.Pattern[str] | None, value: Any) -> Any:
    """Replaces the memories in a text, or in the texts at any depth of a list or an object."""
    if isinstance(value, str) and memories:
        return memories.sub(_("(a memory)"), value)
    if isinstance(value, list):
        return [_leave_out(memories, inner) for inner in value]
    if isinstance(value, dict):
        return {name: _leave_out(memories, inner) for name, inner in value.items()}
    return value
