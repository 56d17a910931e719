"""Reads from a tool's schema how it pages, and tells whether one call's list is whole.

A short page is no proof of the end, since a server may cap the size of its pages.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from glassdesk.core.arguments import as_number, properties_of
from glassdesk.core.tools import Arguments
from glassdesk.toolbox.paging_signs import CURSOR_NAME, OFFSET_NAME, PAGE_NAME, SIZE_NAME, letters_of, read_signs

Style = Literal["cursor", "page", "offset"]
Path = tuple[str, ...]


# A server is taken to give at least this many rows at a time, unless it is asked for fewer.
SMALLEST_CAP = 10


@dataclass(frozen=True)
class Position:
    """A position is the argument that says where a page begins."""

    style: Style
    path: Path
    schema: dict[str, Any]


def find_positions(schema: dict[str, Any]) -> list[Position]:
    """Lists the arguments by which a tool pages, cursors first. The list is empty if the schema shows none."""
    positions = []
    for path, field in find_arguments(schema):
        style = _style_of(letters_of(path[-1]), field)
        if style:
            positions.append(Position(style, path, field))
    return sorted(positions, key=lambda position: position.style != "cursor")


def find_size(schema: dict[str, Any]) -> tuple[Path, dict[str, Any]] | None:
    """Returns the path and the schema of the argument that limits a page's rows, if there is one."""
    for path, field in find_arguments(schema):
        if SIZE_NAME.fullmatch(letters_of(path[-1])) and _is_numeric(field):
            return path, field
    return None


def lacks_rows(schema: dict[str, Any], arguments: Arguments, reply: Any, count: int) -> bool:
    """Tells whether one call's `count` records may be only a part of the list that it asked for.

    `reply` is the parsed JSON that holds them. The list of a tool that pages lacks rows until its end has been seen.
    """
    positions = find_positions(schema)
    if any(is_past_the_start(position, arguments) for position in positions):
        return True
    signs = read_signs(reply)
    if signs.least_rows > count:
        return True
    is_limited = bool(positions) or find_size(schema) is not None
    # Without a way to page or to limit, `total` is more likely a sum of money than a count of rows.
    if signs.has_more or (is_limited and signs.total is not None and signs.total > count):
        return True
    if signs.page_count is not None:
        return signs.page_count > 1
    if signs.has_more is False or count == 0 or not is_limited:
        return False
    if is_full(schema, arguments, count):
        return True
    if not positions:
        return signs.total != count and may_be_capped(schema, arguments, count)
    # Some servers' total counts one page alone.
    if signs.total == count and not may_be_capped(schema, arguments, count):
        return False
    if all(position.style == "cursor" for position in positions):
        return not ends_without_cursor(schema, arguments, positions[0], reply, count)
    return True


def may_be_capped(schema: dict[str, Any], arguments: Arguments, count: int) -> bool:
    """Tells whether the server may have stopped at `count` rows unasked. Only its schema shows that it gives more."""
    promised = [SMALLEST_CAP]
    size = find_size(schema)
    if size:
        path, field = size
        keys = ("default", "maximum") if value_at(arguments, path) else ("default",)
        stated = [variant.get(key) for variant in _variants_of(field) for key in keys]
        promised += [number for number in stated if type(number) is int]
    return count >= max(promised)


def ends_without_cursor(
    schema: dict[str, Any], arguments: Arguments, position: Position, reply: Any, count: int
) -> bool:
    """Tells whether a reply ends its list by leaving out the cursor: it has a place for one, and nothing is there."""
    name = letters_of(position.path[-1])
    if name in ("startingafter", "afterid"):  # These take the id of the last row.
        return False
    if name == "after" and may_be_capped(schema, arguments, count):  # This may take such an id too.
        return False
    signs = read_signs(reply)
    return isinstance(reply, dict) and signs.cursor is None and not signs.has_unknown_field


def is_full(schema: dict[str, Any], arguments: Arguments, count: int) -> bool:
    """Tells whether a page has as many rows as were asked for, or as the tool gives by default."""
    size = find_size(schema)
    if size is None:
        return False
    path, field = size
    limit = as_number(value_at(arguments, path) or field.get("default"))
    return limit is not None and 0 < limit <= count


def is_past_the_start(position: Position, arguments: Arguments) -> bool:
    """Tells whether the arguments ask for a later page than the first."""
    value = value_at(arguments, position.path)
    if not value:
        return False
    if position.style == "cursor":
        return True
    start = first_of(position)
    if start is None:
        start = 1 if position.style == "page" else 0
    return as_number(value) != start


def first_of(position: Position) -> int | None:
    """Returns the number of the first page or row, if the schema says it."""
    for key in ("default", "minimum"):
        for variant in _variants_of(position.schema):
            if type(variant.get(key)) is int and variant[key] in (0, 1):
                return int(variant[key])
    return None


def value_at(value: Any, path: Path) -> Any:
    """Returns what stands at the path in nested objects, or None."""
    for name in path:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def find_arguments(schema: dict[str, Any]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yields the path and the schema of each argument, and then of those inside an argument that is an object."""
    outer = [(name, field) for name, field in properties_of(schema).items() if isinstance(field, dict)]
    for name, field in outer:
        yield (name,), field
    for name, field in outer:
        for variant in _variants_of(field):
            for inner_name, inner in properties_of(_resolve(variant, schema)).items():
                if isinstance(inner, dict):
                    yield (name, inner_name), inner


def types_of(field: dict[str, Any]) -> set[str]:
    """Returns the JSON types that an argument's schema names."""
    types: set[str] = set()
    for variant in _variants_of(field):
        named = variant.get("type")
        types.update(each for each in (named if isinstance(named, list) else [named]) if isinstance(each, str))
    return types


def _style_of(name: str, field: dict[str, Any]) -> Style | None:
    is_a_time = any(variant.get("format") in ("date", "date-time") for variant in _variants_of(field))
    if is_a_time:
        return None
    if CURSOR_NAME.fullmatch(name) or (name == "offset" and not _is_numeric(field)):
        return "cursor"
    if PAGE_NAME.fullmatch(name) and _is_numeric(field):
        return "page"
    if OFFSET_NAME.fullmatch(name) and _is_numeric(field):
        return "offset"
    return None


def _is_numeric(field: dict[str, Any]) -> bool:
    types = types_of(field)
    return not types or bool(types & {"integer", "number"})


def _variants_of(field: dict[str, Any]) -> list[dict[str, Any]]:
    choices = field.get("anyOf") or field.get("oneOf")
    if not isinstance(choices, list):
        return [field]
    return [field, *(choice for choice in choices if isinstance(choice, dict))]


def _resolve(field: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    reference = field.get("$ref")
    if not isinstance(reference, str):
        return field
    found = value_at(schema, tuple(reference.split("/")[1:]))
    return found if isinstance(found, dict) else field
