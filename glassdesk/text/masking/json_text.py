"""Parses JSON within a text, and keeps where each value stands, so that all else can stay as it was written.

Unlike the standard parser, it returns what it has read when the JSON is cut off, and lets other threads run.
"""

import re
from dataclasses import dataclass
from typing import TypeAlias

# A string, a number or a literal is the range that it takes in the text. So is an object's key.
Node: TypeAlias = "range | list[Node] | dict[range, Node]"

_STRING = r'"(?:[^"\\\r\n]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_SCALAR = rf"{_STRING}|(?:-?[0-9]++(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+|true|false|null|NaN|-?Infinity)(?![^\s,\]}}])"
_VALUE = rf"(?:(?P<scalar>{_SCALAR})|(?P<opening>[\[{{]))"
_ITEM = re.compile(rf"\s*+,?\s*+(?:{_VALUE}|(?P<closing>\]))")
_MEMBER = re.compile(rf"\s*+,?\s*+(?:(?P<key>{_STRING})\s*+:\s*+{_VALUE}|(?P<closing>\}}))")


@dataclass(frozen=True)
class Parsed:
    root: "list[Node] | dict[range, Node]"
    end: int


def parse_json(text: str, start: int) -> Parsed:
    """Reads the object or array that opens at `start`, as far as it is JSON."""
    root = _new_container(text[start])
    open_containers = [root]
    position = start + 1
    while open_containers:
        container = open_containers[-1]
        pattern = _MEMBER if isinstance(container, dict) else _ITEM
        found = pattern.match(text, position)
        if found is None:
            break
        position = found.end()
        if found["closing"]:
            open_containers.pop()
            continue

        node: Node
        if found["opening"]:
            node = _new_container(found["opening"])
            open_containers.append(node)
        else:
            node = range(*found.span("scalar"))
        if isinstance(container, dict):
            container[range(*found.span("key"))] = node
        else:
            container.append(node)
    return Parsed(root, position)


def _new_container(bracket: str) -> "list[Node] | dict[range, Node]":
    return {} if bracket == "{" else []
