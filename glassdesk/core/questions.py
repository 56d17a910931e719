"""Defines what a running call may ask of the person who made it."""

import secrets
from typing import Any, Literal

from pydantic import BaseModel, Field

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.plain_problems import explain_problems

Action = Literal["accept", "decline", "cancel"]


class Question(BaseModel, frozen=True):
    id: str = Field(default_factory=secrets.token_urlsafe)
    # A server asks for a form or a link. Glassdesk asks for secrets or a sign-in, to reach that server.
    kind: Literal["form", "link", "secrets", "sign_in"]
    message: str
    form: dict[str, Any] = {}  # the JSON schema of the answer's values
    url: str | None = None


class Answer(BaseModel, frozen=True):
    action: Action
    values: dict[str, Any] = Field({}, repr=False)


def check_answer(question: Question, answer: Answer) -> Answer:
    """Returns the answer with the form's defaults filled in, and without what the form did not ask for.

    It raises `Invalid` if the answer does not fit the form.
    """
    if answer.action != "accept":
        return Answer(action=answer.action)
    fields = question.form.get("properties", {})
    defaults = {name: field["default"] for name, field in fields.items() if field.get("default") is not None}
    values = defaults | {name: value for name, value in answer.values.items() if name in fields}
    if problems := explain_problems(values, question.form):
        if question.kind == "secrets":  # the problems would quote them
            raise Invalid(_("Fill in each value, as one line of plain characters."))
        raise Invalid(_("The answer does not fit the form: %(problems)s", problems=problems))
    return Answer(action="accept", values=values)
