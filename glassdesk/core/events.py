"""Defines what happens in a run, as data. Every face only renders these events.

`seq` is a position in the run. Text advances it by its length, and any other event by one. So the stored record, which
holds whole messages, can continue a stream from the same position as the live one.
"""

from typing import Literal

from pydantic import BaseModel

from glassdesk.core.steps import Step

Ending = Literal["done", "failed", "cancelled"]


class Usage(BaseModel, frozen=True, from_attributes=True):
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in US dollars, if the price of every model that was used is known


class Sourced(BaseModel, frozen=True, from_attributes=True):
    """This is a figure in an answer, with its place in the text and its source."""

    text: str
    source: str | None  # a step's id, "user", or None if it was not found
    start: int
    end: int


class _Event(BaseModel, frozen=True):
    run_id: str
    seq: int


class Said(_Event, frozen=True):
    """This event carries the user's message, or a notice from Glassdesk itself."""

    type: Literal["asked", "notice"]
    message_id: str
    text: str


class Text(_Event, frozen=True):
    """This event carries the next piece of a message from the model."""

    type: Literal["text"] = "text"
    message_id: str
    text: str


StepChange = Literal["step_started", "step_changed", "person_needed", "step_ended"]


class StepEvent(_Event, frozen=True):
    """This event carries a step that has changed.

    With `person_needed`, the step holds a question, or else the approval that it waits for.
    """

    type: StepChange
    step: Step


class RunEnded(_Event, frozen=True):
    type: Literal["run_ended"] = "run_ended"
    status: Ending
    error: str | None = None
    usage: Usage = Usage()
    model: str | None = None  # the model that answered last
    figures: list[Sourced] = []  # those in the last message from the model


Event = Said | Text | StepEvent | RunEnded
