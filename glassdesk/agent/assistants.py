"""Defines an assistant: a set of instructions, optionally with its own tools, model and starter messages."""

from operator import not_
from typing import Annotated

from pydantic import BaseModel, Field

from glassdesk.core.tools import proper_name

DEFAULT_ASSISTANT = "assistant"
NAME = r"^[A-Za-z][A-Za-z0-9_-]{0,39}$"
MODEL = r"^(openai|azure|gemini|anthropic|ollama):\S+$"


class Starter(BaseModel, extra="forbid"):
    label: str = Field(min_length=1, max_length=100)
    message: str = Field(min_length=1, max_length=2000)
    server: str | None = None  # shown only while this server is switched on
    workflow: str | None = Field(None, exclude_if=not_)  # shown only to those who get this workflow


class Assistant(BaseModel, extra="forbid"):
    name: str = Field(pattern=NAME)
    instructions: str = Field(min_length=1, max_length=50_000)
    description: str = Field("", max_length=500)
    tools: Annotated[list[str], Field(max_length=500)] | None = None  # see `RunContext.tools`
    # It searches only these, each given by its name or id. With none, it searches all that its user can.
    # An empty list is not dumped, so that the digest in a standing approval stays as it was without this field.
    collections: list[Annotated[str, Field(max_length=100)]] = Field([], max_length=100, exclude_if=not_)
    model: Annotated[str, Field(pattern=MODEL)] | None = None
    starters: list[Starter] = Field([], max_length=20)

    def dump_for_digest(self) -> str:
        """Omits the starters' workflows, so that a standing approval stays valid as it was without that field."""
        return self.model_dump_json(exclude={"starters": {"__all__": {"workflow"}}})

    @property
    def title(self) -> str:
        return proper_name(self.name)
