"""Limits how deep and how large a call's arguments may be."""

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

# Looking through arguments within these limits takes less time than waking a thread for it.
FEW_VALUES = 200
FEW_CHARACTERS = 10_000


def excess_of(arguments: Any) -> str:
    """Returns a message that says which limit the arguments exceed, or empty text if they exceed none.

    Arguments that are text are what a model sent and that could not be read as an object.
    """
    if isinstance(arguments, str) and len(arguments) <= MAX_CHARACTERS:
        try:
            arguments = json.loads(arguments)
        except RecursionError:
            return describe_too_deep()
        except ValueError:
            return ""
    if isinstance(arguments, dict) and len(arguments) > MAX_ARGUMENTS:
        return _("A call can have at most 1,000 arguments: send fewer.")
    depth, values, characters = _measure(arguments)
    if depth > MAX_DEPTH:
        return describe_too_deep()
    if values > MAX_VALUES:
        return _("Arguments can hold at most 100,000 values: send less at a time.")
    if characters > MAX_CHARACTERS:
        return _("Arguments can hold at most 2,000,000 characters: send less at a time.")
    return ""


def describe_too_deep() -> str:
    return _("Arguments can be nested at most %(n)d levels deep: send flatter ones.", n=MAX_DEPTH)


def check_bounds(arguments: Any) -> None:
    if excess := excess_of(arguments):
        raise Invalid(excess)


def is_deeper_than(levels: int, value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    containers = [value]
    for _level in range(levels):
        inner_containers = []
        for container in containers:
            items = container.values() if isinstance(container, dict) else container
            inner_containers += [item for item in items if isinstance(item, dict | list)]
        containers = inner_containers
    return bool(containers)


def is_small(arguments: Any) -> bool:
    characters = 0
    found = [arguments]
    for value in found:  # which grows as the loop goes on
        if isinstance(value, str):
            characters += len(value)
        elif isinstance(value, dict | list):
            if len(found) + len(value) > FEW_VALUES + 1:
                return False
            if isinstance(value, dict):
                characters += sum(map(len, value))
                found += value.values()
            else:
                found += value
    return characters <= FEW_CHARACTERS


async def look_through(work: Callable[[Any], T], arguments: Any) -> T:
    """Does the work in another thread if the arguments are large, so that nobody else waits for it."""
    if is_small(arguments):
        return work(arguments)
    return await asyncio.to_thread(work, arguments)


def _measure(root: Any) -> tuple[int, int, int]:
    """Counts levels, values and characters. It stops once there are too many levels or values."""
    depth = values = characters = 0
    level = [root]
    while level and depth <= MAX_DEPTH:
        characters += sum(len(each) for each in level if isinstance(each, str))
        containers = [each for each in level if isinstance(each, dict | list)]
        if containers:
            depth += 1
        values += sum(map(len, containers))
        if values > MAX_VALUES:
            break
        level = []
        for container in containers:
            if isinstance(container, dict):
                characters += sum(map(len, container))
                level += container.values()
            else:
                level += container
    return depth, values, characters
