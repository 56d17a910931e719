"""Defines the types that the API's requests and replies have in common."""

import json
from typing import Annotated

from fastapi import Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, JsonValue

from glassdesk.core.bounds import excess_of
from glassdesk.core.tools import Arguments

Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=2**31)]


def _check_bounds(arguments: object) -> object:
    if excess := excess_of(arguments):
        raise ValueError(excess)
    return arguments


def _check_strict_json(arguments: Arguments) -> Arguments:
    """Refuses NaN and half a surrogate pair. Python's parser lets them in, but nothing can store or send them."""
    json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    return arguments


ToolArguments = Annotated[dict[str, JsonValue], BeforeValidator(_check_bounds), AfterValidator(_check_strict_json)]


def download_headers_for(file_name: str) -> dict[str, str]:
    """Returns the headers with which a browser saves a private file, and does not cache it."""
    return {"Content-Disposition": f'attachment; filename="{file_name}"', "Cache-Control": "no-store"}


class Body(BaseModel):
    # An unknown field is refused, so that no one believes in a limit that was never set.
    model_config = ConfigDict(extra="forbid", str_max_length=2_000_000)
