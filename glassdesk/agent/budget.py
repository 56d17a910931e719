"""Counts a run's tool calls, and tells the model in its results when few or none are left."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from langchain_core.messages import AnyMessage, ToolMessage

# The model is told how many calls are left once there are no more than this.
FEW_CALLS = 5

_NONE_LEFT = (
    "You have no tool calls left for this message. Answer now: say what is done, what you have found and what remains. "
    "Say that the results are kept, and that the user can tell you to continue."
)


@dataclass
class CallBudget:
    limit: int
    used: int
    _left_out: int = 0  # the calls of the latest reply that did not fit
    _notes: dict[str, str] = field(default_factory=dict)  # by the id of the call whose result carries each

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)

    def take(self, wanted: int) -> int:
        """Counts as many of the wanted calls as fit, and returns that number."""
        granted = min(wanted, self.left)
        self.used += granted
        self._left_out = wanted - granted
        return granted

    def add_notes(self, messages: Sequence[AnyMessage], warns_early: bool) -> list[AnyMessage]:
        """Returns the messages with a note before the latest result, if one is due.

        Earlier notes stay where they were, so that a provider can reuse what it has read.
        """
        latest = messages[-1]
        is_due = not self.left or (warns_early and self.left <= FEW_CALLS)
        if is_due and isinstance(latest, ToolMessage):
            self._notes[latest.tool_call_id] = f"({self._describe()})\n"
        return [self._add_note(message) for message in messages]

    def _describe(self) -> str:
        if self.left:
            return f"Tool calls left for this message: {self.left} of {self.limit}."
        if self._left_out:
            return f"Your last reply had {self._left_out} more calls after this one, which were not made. {_NONE_LEFT}"
        return _NONE_LEFT

    def _add_note(self, message: AnyMessage) -> AnyMessage:
        if not isinstance(message, ToolMessage) or message.tool_call_id not in self._notes:
            return message
        note = self._notes[message.tool_call_id]
        own_note, whole = message.artifact
        return message.model_copy(update={"content": note + message.text, "artifact": (note + own_note, whole)})
