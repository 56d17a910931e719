"""Turns a table's row into a tool's arguments, by a template in which `{{column}}` stands for a cell."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from glassdesk.core import rows
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.core.uploads import as_identifier

REFERENCE = re.compile(r"\{\{([^{}]{1,200})\}\}")
# A schema's references and alternatives are followed this deep.
MAX_SCHEMA_DEPTH = 8
COLUMNS_NAMED = 50

# These are the ways in which a sheet says yes and no.
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "1", "是", "はい"), True),
    **dict.fromkeys(("false", "no", "0", "否", "いいえ"), False),
}

Cells = Mapping[str, Any]
Schemas = list[dict[str, Any]]


class RowTemplate:
    def __init__(self, arguments: Arguments, schema: dict[str, Any], columns: Sequence[str]) -> None:
        self._arguments = arguments
        self._schema = schema
        names = _find_references(arguments)
        if not names:
            raise Invalid(_("The arguments name no column. Put {{column}} where each row's cell belongs."))
        self._columns = {name: _find_column(name.strip(), columns) for name in names}

    @property
    def columns(self) -> list[str]:
        """Lists the columns that it uses."""
        return list(dict.fromkeys(self._columns.values()))

    def find_empty(self, cells: Cells) -> list[str]:
        return [column for column in self.columns if _is_empty(cells.get(column))]

    def fill(self, cells: Cells) -> Arguments:
        """Returns one row's arguments. An empty cell gives null, or stays as it was written, and is never sent."""
        filled: Arguments = self._fill(self._arguments, self._expand(self._schema), cells)
        return filled

    def _fill(self, value: Any, schemas: Schemas, cells: Cells) -> Any:
        if isinstance(value, dict):
            return {name: self._fill(inner, self._of_field(schemas, name), cells) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._fill(inner, self._of_item(schemas), cells) for inner in value]
        if not isinstance(value, str):
            return value
        whole = REFERENCE.fullmatch(value)
        if whole:
            return self._as_type(cells.get(self._columns[whole[1]]), schemas)
        return self._fill_text(value, cells)

    def _fill_text(self, text: str, cells: Cells) -> str:
        is_json = _is_json_text(text)

        def spell(reference: re.Match[str]) -> str:
            cell = cells.get(self._columns[reference[1]])
            if _is_empty(cell):
                return reference[0]
            if not is_json:
                return _as_text(cell)
            if _ends_within_quotes(text[: reference.start()]):
                return json.dumps(_as_text(cell), ensure_ascii=False)[1:-1]
            return json.dumps(_as_json_value(cell), ensure_ascii=False)

        return REFERENCE.sub(spell, text)

    def _as_type(self, cell: Any, schemas: Schemas) -> Any:
        """Returns a cell in a type that the schema takes. The gate mends numbers in text, and refuses the rest."""
        if _is_empty(cell):
            return None
        value = _as_json_value(cell)
        wanted = _types_in(schemas)
        if not wanted or _type_of(value) in wanted:
            return value
        if isinstance(value, float) and value.is_integer() and "integer" in wanted:
            return int(cell)
        if type(value) is int and "number" in wanted:
            return value
        if "string" in wanted:
            return _as_text(cell)
        if wanted - {"null"} == {"boolean"}:
            return _TRUTHS.get(str(value).strip().lower(), value)
        if isinstance(value, str):
            parsed = _parse(value)
            if _type_of(parsed) in wanted & {"boolean", "array", "object"}:
                return parsed
        if "array" in wanted and not isinstance(value, list):
            return [self._as_type(cell, self._of_item(schemas))]
        return value

    def _of_field(self, schemas: Schemas, name: str) -> Schemas:
        found = []
        for schema in schemas:
            properties = schema.get("properties")
            is_declared = isinstance(properties, dict) and name in properties
            found += self._expand(schema["properties"][name] if is_declared else schema.get("additionalProperties"))
        return found

    def _of_item(self, schemas: Schemas) -> Schemas:
        return [inner for schema in schemas for inner in self._expand(schema.get("items"))]

    def _expand(self, schema: Any, depth: int = 0) -> Schemas:
        """Lists a schema together with those that it refers to, and with its alternatives."""
        if not isinstance(schema, dict) or depth > MAX_SCHEMA_DEPTH:
            return []
        inner = [self._resolve(schema.get("$ref"))]
        for keyword in ("anyOf", "oneOf", "allOf"):
            if isinstance(schema.get(keyword), list):
                inner += schema[keyword]
        return [schema, *(each for part in inner for each in self._expand(part, depth + 1))]

    def _resolve(self, reference: Any) -> Any:
        if not isinstance(reference, str) or not reference.startswith("#/"):
            return None
        found: Any = self._schema
        for name in reference.split("/")[1:]:
            found = found.get(name) if isinstance(found, dict) else None
        return found


def _find_references(value: Any) -> list[str]:
    if isinstance(value, str):
        return REFERENCE.findall(value)
    if isinstance(value, dict):
        if any(map(REFERENCE.search, value)):
            raise Invalid(_("A column can stand for an argument's value, and not for its name."))
        value = list(value.values())
    if isinstance(value, list):
        return [name for inner in value for name in _find_references(inner)]
    return []


def _find_column(name: str, columns: Sequence[str]) -> str:
    if name in columns:
        return name
    alike = [column for column in columns if as_identifier(column) == as_identifier(name)]
    if len(alike) == 1:
        return alike[0]
    listed = ", ".join(columns[:COLUMNS_NAMED])
    raise Invalid(_("The table has no column %(name)s. It has: %(columns)s", name=name, columns=listed))


def _types_in(schemas: Schemas) -> set[str]:
    types = set()
    for schema in schemas:
        declared = schema.get("type")
        types |= {each for each in (declared if isinstance(declared, list) else [declared]) if isinstance(each, str)}
        if declared is None and isinstance(schema.get("enum"), list):
            types |= set(map(_type_of, schema["enum"]))
    return types


def _type_of(value: Any) -> str:
    names = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
    return names.get(type(value), "null")


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _as_json_value(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {name: _as_json_value(inner) for name, inner in cell.items()}
    if isinstance(cell, list):
        return [_as_json_value(inner) for inner in cell]
    if isinstance(cell, Decimal):
        return json.loads(rows.as_json(cell))
    if cell is None or isinstance(cell, str | int | float):
        return cell
    return str(cell)


def _as_text(cell: Any) -> str:
    if isinstance(cell, Decimal):
        return rows.as_json(cell)
    value = _as_json_value(cell)
    return value if isinstance(value, str) else rows.as_json(value)


def _parse(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _is_json_text(text: str) -> bool:
    """Tells whether a text is a JSON object or list. One without any quote, such as `[{{ticket}}]`, is just text."""
    return '"' in text and isinstance(_parse(REFERENCE.sub("0", text)), dict | list)


def _ends_within_quotes(beginning: str) -> bool:
    unescaped = re.sub(r"\\.", "", REFERENCE.sub("0", beginning))
    return unescaped.count('"') % 2 == 1
