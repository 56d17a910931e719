"""How deep and how large a call's arguments may be."""

import asyncio
import json
from collections.abc import Callable
from typing import Any, TypeVar

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _

T = TypeVar("T")

MAX_DEPTH = 32  # Protobuf, which carries A2A, reads no more than 48
MAX_ARGUMENTS = 1000
MAX_VALUES = 100_000
MAX_CHARACTERS = 2_000_000

# Arguments within these are looked through sooner than a thread could be woken for them.
FEW_VALUES = 200
FEW_CHARACTERS = 10_000


def excess_of(arguments: Any) -> str:
    """Says which limit the arguments are past, if any. Text is what a model sent that was not read as an object."""
    if isinstance(arguments, str) and len(arguments) <= MAX_CHARACTERS:
        try:
            arguments = json.loads(arguments)
        except RecursionError:
            return too_deep()
        except ValueError:
            return ""
    if isinstance(arguments, dict) and len(arguments) > MAX_ARGUMENTS:
        return _("A call can have at most 1,000 arguments: send fewer.")
    depth, values, characters = _measure(arguments, MAX_VALUES)
    if depth > MAX_DEPTH:
        return too_deep()
    if values > MAX_VALUES:
        return _("Arguments can hold at most 100,000 values: send less at a time.")
    if characters > MAX_CHARACTERS:
        return _("Arguments can hold at most 2,000,000 characters: send less at a time.")
    return ""


def too_deep() -> str:
    return _("Arguments can be nested at most %(n)d levels deep: send flatter ones.", n=MAX_DEPTH)


def check_bounds(arguments: Any) -> None:
    if excess := excess_of(arguments):
        raise Invalid(excess)


def is_deeper_than(levels: int, value: Any) -> bool:
    holders = [value] if isinstance(value, dict | list) else []
    for _level in range(levels):
        inner = (each for holder in holders for each in (holder.values() if isinstance(holder, dict) else holder))
        holders = [each for each in inner if isinstance(each, dict | list)]
    return bool(holders)


def is_small(arguments: Any) -> bool:
    _depth, values, characters = _measure(arguments, FEW_VALUES)
    return values <= FEW_VALUES and characters <= FEW_CHARACTERS


async def look_through(work: Callable[[Any], T], arguments: Any) -> T:
    """Does the work in another thread if the arguments are large, so that nobody else waits for it."""
    if is_small(arguments):
        return work(arguments)
    return await asyncio.to_thread(work, arguments)


def _measure(root: Any, most_values: int) -> tuple[int, int, int]:
    """Counts levels, values and characters. It stops once there are too many levels or values."""
    depth = values = characters = 0
    level = [root]
    while level and depth <= MAX_DEPTH:
        characters += sum(len(each) for each in level if isinstance(each, str))
        holders = [each for each in level if isinstance(each, dict | list)]
        depth += bool(holders)
        values += sum(map(len, holders))
        if values > most_values:
            break
        level = []
        for holder in holders:
            if isinstance(holder, dict):
                characters += sum(map(len, holder))
                level += holder.values()
            else:
                level += holder
    return depth, values, characters
