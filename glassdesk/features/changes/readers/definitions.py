"""Defines readers and inverses as they are stored and named.

An argument is given by its dotted path, in which `[]` stands for each item of a list: `records[].fields.cost`.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

ArgumentPath = Annotated[str, Field(min_length=1, max_length=300)]
OptionalPath = Annotated[str, Field(max_length=300)]
ToolName = Annotated[str, Field(min_length=1, max_length=300)]

# In a link's text, this stands for the value of the write's argument.
VALUE_MARK = "{value}"


class ReaderLink(BaseModel, frozen=True, extra="forbid"):
    """A link fills one argument of the read: from an argument of the write, with a fixed text, or with both."""

    argument: ArgumentPath
    source: OptionalPath = ""
    text: str = Field("", max_length=1000)


class Reader(BaseModel, frozen=True, extra="forbid"):
    """A reader says how to read the record that a write aims at."""

    tool: ToolName
    # These arguments of the write tell which record is meant. The reply must agree with them.
    keys: list[ArgumentPath] = Field(min_length=1, max_length=5)
    links: list[ReaderLink] = Field([], max_length=50)
    # This gives the record's field for an argument of the write, or "" if it has none. All others go by their names.
    fields: dict[ArgumentPath, OptionalPath] = Field({}, max_length=300)
    reply: Literal["record", "list", "text", "record or text"] = "record"
    # The read takes the names of the wanted fields in this argument.
    fields_argument: OptionalPath = ""
    # The read takes the number of a page in this argument.
    page_argument: OptionalPath = ""


class NamedReader(BaseModel, frozen=True, extra="forbid"):
    """A model names a read that gives the record of a write."""

    tool: ToolName = Field(description="A read on the same server")
    arguments: dict[ArgumentPath, ArgumentPath] = Field(
        {}, max_length=50, description="For each argument of the read, the name of the write's argument that fills it"
    )
    fields: dict[ArgumentPath, ArgumentPath] = Field(
        {}, max_length=300, description="For an argument of the write, the record's field, if it has another name"
    )


class InverseArgument(BaseModel, frozen=True, extra="forbid"):
    """This fills one argument of the inverse. `value` is the name of an argument or a field, or the fixed text."""

    argument: ArgumentPath
    source: Literal["argument", "negated argument", "field before", "field of the result", "fixed"]
    value: str = Field(min_length=1, max_length=1000)


class Inverse(BaseModel, frozen=True, extra="forbid"):
    """An inverse is the write that takes another back. Only an admin can name one."""

    tool: ToolName
    arguments: list[InverseArgument] = Field([], max_length=50)


class ReaderCorrection(BaseModel, frozen=True, extra="forbid"):
    """A correction is what an admin has set for one write."""

    reader: Reader | None = None
    # No reader is used, whoever names one.
    is_off: bool = False
    inverse: Inverse | None = None
