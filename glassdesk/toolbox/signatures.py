"""Makes the JSON schema of a built-in tool from the signature of its method."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import GetJsonSchemaHandler, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema


class Schema:
    """This annotation adds JSON Schema keywords to a type, as in `Annotated[str, Schema(maxLength=200)]`.

    They follow the type's own keywords in the order given, which pydantic's `Field` would not keep.
    Models read a schema as text, so its order is part of their prompt.
    """

    def __init__(self, **keywords: Any) -> None:
        self._keywords = keywords

    def __get_pydantic_json_schema__(
        self, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        of_type = {key: value for key, value in handler(schema).items() if key not in self._keywords}
        return of_type | self._keywords


def schema_of(method: Callable[..., Any]) -> dict[str, Any]:
    """Returns the schema of the parameters after `self` and the call's context.

    A parameter with a default may be left out. The default is not shown, and null is never accepted in its place.
    """
    _self, _call, *parameters = inspect.signature(method).parameters.values()
    hints = get_type_hints(method, include_extras=True)
    properties = {}
    for parameter in parameters:
        if parameter.kind is not parameter.POSITIONAL_OR_KEYWORD or parameter.name not in hints:
            raise TypeError(f"The tool {method.__name__} must give {parameter} a name and a type of its own.")
        properties[parameter.name] = TypeAdapter(hints[parameter.name]).json_schema(schema_generator=_ShortSchemas)
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


class _ShortSchemas(GenerateJsonSchema):
    """This generator leaves out what would take room in a prompt and tell a model nothing."""

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        return {"enum": list(schema["expected"])}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        generated = super().dict_schema(schema)
        if generated.get("additionalProperties") is True:
            del generated["additionalProperties"]
        return generated
