"""What makes a function a workflow."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from pydantic import BaseModel, ValidationError

from glassdesk.agent.workflows.actions import types_taken_by
from glassdesk.agent.workflows.attachments import Attached
from glassdesk.agent.workflows.flow import Flow, Stopped
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.core.validation import faults_in

Body = Callable[[Flow, Any], Awaitable["Output"]]


class Inputs(BaseModel, extra="forbid"):
    """A workflow's inputs. Their schema makes its form, and its tool's arguments."""


class Output(BaseModel):
    answer: str  # Markdown, for the chat


@dataclass(frozen=True)
class Workflow:
    body: Body
    inputs: type[BaseModel]
    schema: dict[str, Any]  # of those
    description: str
    cues: str
    for_model: bool

    @property
    def file_inputs(self) -> dict[str, Attached]:
        fields = self.inputs.model_fields.items()
        return {name: mark for name, field in fields for mark in field.metadata if isinstance(mark, Attached)}

    def checked(self, given: Arguments) -> BaseModel:
        try:
            return self.inputs.model_validate(given)
        except ValidationError as error:
            raise Invalid(_("These inputs are not valid: %(problems)s", problems=faults_in(error))) from None


def workflow(*, cues: str = "", for_model: bool = True) -> Callable[[Body], Workflow]:
    """Marks a file's one workflow. The function's docstring describes it to users and to the model.

    `cues` is a pattern. A small model, or one with many tools, is offered the workflow once a message matches it.
    """

    def marked(body: Body) -> Workflow:
        inputs, *others = types_taken_by(body, skip=1) or (object,)
        gives_output = inspect.isclass(result := get_type_hints(body).get("return")) and issubclass(result, Output)
        is_async = inspect.iscoroutinefunction(body)
        if not (is_async and issubclass(inputs, Inputs) and not others and gives_output and body.__doc__):
            raise Stopped(_("A workflow is an async function of a Flow and Inputs to an Output, with a docstring."))
        re.compile(cues)
        return Workflow(body, inputs, _schema_of(inputs), " ".join(body.__doc__.split()), cues, for_model)

    return marked


def _schema_of(inputs: type[BaseModel]) -> dict[str, Any]:
    """A form shows a choice only where it stands in place."""
    schema = inputs.model_json_schema()
    for name, part in schema["properties"].items():
        if (shared := schema.get("$defs", {}).get(part.get("$ref", "").rpartition("/")[2], {})).get("enum"):
            schema["properties"][name] = {"enum": shared["enum"]} | {k: v for k, v in part.items() if k != "$ref"}
    return schema
