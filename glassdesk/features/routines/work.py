"""Defines work as it is asked for, as it is listed, and as it is ready to start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from glassdesk.agent.workflows.entries import MAX_SUGGESTIONS
from glassdesk.core.tools import Arguments, title
from glassdesk.features.routines.plan import Routine, RoutinePlan
from glassdesk.runtime.sessions import MESSAGE_LIMIT
from glassdesk.store.tables.files import UploadRow


# Schedules store this and standing approvals hash it, so its fields must stay as they are.
class Work(BaseModel, frozen=True, extra="forbid"):
    kind: Literal["prompt", "workflow", "routine"]
    target: str = Field(pattern=r"\S", max_length=MESSAGE_LIMIT - 1)  # This is the message, or a name.
    inputs: Arguments = {}
    assistant: str | None = None  # Only a prompt has one.


@dataclass(frozen=True)
class Runnable:
    """A runnable is a workflow or a routine, as a user sees it in a list."""

    kind: Literal["workflow", "routine"]
    id: str
    name: str  # No other runnable of this kind has this name for this user.
    title: str
    description: str
    schema: dict[str, Any]  # This is the JSON schema of its inputs.
    form: dict[str, Any]  # This is the same for people, with their files, tables and columns to choose from.
    waits_for_review: bool = False

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.name}"

    def work(self, inputs: Arguments) -> Work:
        return Work(kind=self.kind, target=self.id, inputs=inputs)


@dataclass(frozen=True)
class PreparedWork:
    """This is work that has been checked, and can be started."""

    work: Work  # It names a routine by its id.
    text: str  # This is the message with which the run begins.
    digest: str
    plan: RoutinePlan | None = None  # A prompt has none.
    files: Sequence[UploadRow] = ()  # A routine reads these.


def as_runnable(routine: Routine, name: str, uploads: Sequence[UploadRow]) -> Runnable:
    plan = routine.plan
    calls = ", ".join(dict.fromkeys(title(step.server, step.tool) for step in plan.steps))
    form = plan.input_schema
    for each in plan.file_inputs:
        form["properties"][each.name]["suggestions"] = [(upload.name, "") for upload in uploads[:MAX_SUGGESTIONS]]
    return Runnable("routine", routine.id, name, routine.name, calls, plan.input_schema, form, plan.waits_for_review)
