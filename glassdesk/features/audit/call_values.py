"""Lays out the values of a logged call for people: an object as labelled fields, and a list as a table."""

import json
from contextlib import suppress
from typing import Any

from glassdesk.web.views.card_values import describe_value, make_visible
from glassdesk.web.views.wording import as_plain_text

# A page has many entries, so a longer value is shown as the text that it is.
MAX_LAID_OUT = 4000


def describe_logged(value: object) -> dict[str, Any]:
    """Describes a value for values.html. A result is text, of which the log may hold only the beginning."""
    text = as_plain_text(value)
    if len(text) <= MAX_LAID_OUT and text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return describe_value(json.loads(text, parse_float=str, parse_int=str))  # numbers keep their digits
    return {"text": make_visible(text)}
