"""Defines what makes a function a workflow."""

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
from glassdesk.core.plain_problems import explain_faults
from glassdesk.core.tools import Arguments

Body = Callable[[Flow, Any], Awaitable["Output"]]


class Inputs(BaseModel, extra="forbid"):
    """These are a workflow's inputs. Their schema makes its form, and its tool's arguments."""


class Output(BaseModel):
    answer: str  # Markdown, for the chat


@dataclass(frozen=True)
class Workflow:
    body: Body
    inputs: type[BaseModel]
    schema: dict[str, Any]  # the JSON schema of the inputs
    description: str
    cues: str
    for_model: bool

    @property
    def file_inputs(self) -> dict[str, Attached]:
        marked = {}
        for name, field in self.inputs.model_fields.items():
            for mark in field.metadata:
                if isinstance(mark, Attached):
                    marked[name] = mark
        return marked

    def checked(self, given: Arguments) -> BaseModel:
        try:
            return self.inputs.model_validate(given)
        except ValidationError as error:
            raise Invalid(
                _("These inputs are not valid: %(problems)s", problems=explain_faults(error.errors()))
            ) from None


def workflow(*, cues: str = "", for_model: bool = True) -> Callable[[Body], Workflow]:
    """Marks a file's one workflow. The function's docstring describes it to users and to the model.

    `cues` is a pattern. A small model, or one with many tools, is offered the workflow once a message matches it.
    """

    def mark(body: Body) -> Workflow:
        parameters = types_taken_by(body, skip=1)
        result = get_type_hints(body).get("return")
        takes_inputs = len(parameters) == 1 and issubclass(parameters[0], Inputs)
        gives_output = inspect.isclass(result) and issubclass(result, Output)
        if not (inspect.iscoroutinefunction(body) and takes_inputs and gives_output and body.__doc__):
            raise Stopped(_("A workflow is an async function of a Flow and Inputs to an Output, with a docstring."))
        re.compile(cues)  # a faulty pattern must fail when the file is loaded
        inputs = parameters[0]
        return Workflow(body, inputs, _schema_of(inputs), " ".join(body.__doc__.split()), cues, for_model)

    return mark


def _schema_of(inputs: type[BaseModel]) -> dict[str, Any]:
    """Returns the schema with each enum put in place, since a form does not follow references to show a choice."""
    schema = inputs.model_json_schema()
    for name, field in schema["properties"].items():
        referenced_name = field.get("$ref", "").rpartition("/")[2]
        choices = schema.get("$defs", {}).get(referenced_name, {}).get("enum")
        if choices:
            siblings = {key: value for key, value in field.items() if key != "$ref"}
            schema["properties"][name] = {"enum": choices} | siblings
    return schema
