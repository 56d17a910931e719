import pytest
from jsonschema import Draft202012Validator

from glassdesk.core.validation import problems_of


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"pattern": r"^\p{L}+$"}, "Müller"),
        ({"pattern": "^(?<name>[a-z]+)$"}, "abc"),
        ({"pattern": "("}, "abc"),
        ({"pattern": "^(a|aa)+$"}, "a" * 60),
        ({"items": [{"type": "string"}]}, ["a"]),
        ({"properties": None}, {}),
        ({"$ref": "#/$defs/gone"}, 1),
        ({"$ref": "http://127.0.0.1:9/schema"}, 1),
        ({"type": "int"}, 1),
    ],
)
def test_a_keyword_that_cannot_be_checked_leaves_the_tool_usable_and_the_rest_checked(field, value):
    schema = {"properties": {"a": field, "n": {"type": "integer"}}}
    assert problems_of({"a": value, "n": 1}, schema) == ""
    assert problems_of({"a": value, "n": "x"}, schema) == "n: 'x' is not of type 'integer'"


def test_a_pattern_in_javascripts_dialect_is_enforced():
    assert "does not match" in problems_of("1", {"pattern": r"^\p{L}+$"})


def test_the_quick_check_of_plain_schemas_agrees_with_jsonschema():
    values = ["a", 1, 1.0, 1.5, True, None, [], {}, {"x": 1}, {"x": "a"}, {"x": True}, {"y": 1}, {"x": 1, "y": 1}]
    fields = [{"type": kind} for kind in ("string", "integer", "number", "boolean", "null", ["string", "null"])]
    fields += [{"type": "integer", "minimum": 2}, {"type": "string", "enum": ["b"]}, False]
    schemas = [field for field in fields if field]
    for field in fields:
        for more in ({}, {"required": ["x"]}, {"additionalProperties": False}, {"minProperties": 2}):
            schemas.append({"type": "object", "properties": {"x": field}, **more})
    for schema in schemas:
        for value in values:
            assert bool(problems_of(value, schema)) != Draft202012Validator(schema).is_valid(value), (value, schema)
