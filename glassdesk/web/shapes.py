"""What requests and replies have in common."""

import json
from typing import Annotated

from fastapi import Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, JsonValue

from glassdesk.core.bounds import excess_of
from glassdesk.core.tools import Arguments

Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=2**31)]


def _within_bounds(arguments: object) -> object:
    if excess := excess_of(arguments):
        raise ValueError(excess)
    return arguments


def _strict_json(arguments: Arguments) -> Arguments:
    """Python's parser lets in NaN and half a surrogate pair, which nothing after it can store or send."""
    json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    return arguments


ToolArguments = Annotated[dict[str, JsonValue], BeforeValidator(_within_bounds), AfterValidator(_strict_json)]


def download(file_name: str) -> dict[str, str]:
    """The headers of a private file."""
    return {"Content-Disposition": f'attachment; filename="{file_name}"', "Cache-Control": "no-store"}


class Body(BaseModel):
    # An unknown field is refused, so that no one believes in a limit that was never set.
    model_config = ConfigDict(extra="forbid", str_max_length=2_000_000)
