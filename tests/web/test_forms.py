import pytest

from glassdesk.core.errors import Invalid
from glassdesk.web.forms import fields_of, values_from


@pytest.mark.parametrize(
    ("field", "typed", "value"),
    [
        ({"type": "string"}, ["007"], "007"),
        ({"type": "integer"}, ["-12"], -12),
        ({"anyOf": [{"type": "number"}, {"type": "null"}]}, [".5"], 0.5),
        ({"type": "boolean"}, ["1"], False),
        ({"enum": [1, "1"], "enumNames": ["Number", "Text"]}, ["1"], "1"),
        ({"type": "array", "items": {"anyOf": [{"const": "a", "title": "A"}, {"const": "b"}]}}, ["0", "1"], ["a", "b"]),
        ({"type": "array", "items": {"enum": ["a"]}, "default": ["a"]}, [], []),
        ({"type": "array", "items": {"type": "string"}}, ["a@x.example, b@x.example"], ["a@x.example", "b@x.example"]),
        ({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}, ["Ann\nBo"], ["Ann", "Bo"]),
        ({"type": "array", "items": {"type": "number"}}, ["1\n2.5\n"], [1, 2.5]),
        ({"anyOf": [{"type": "string"}, {"type": "integer"}]}, ["A-7"], "A-7"),
        ({"anyOf": [{"type": "string"}, {"type": "integer"}]}, ["7"], 7),
        ({}, ["Ann"], "Ann"),
        ({"type": "object"}, ['{"a": [1]}'], {"a": [1]}),
    ],
)
def test_what_is_typed_gets_its_schemas_type(field, typed, value):
    entries = [("csrf", "x"), ("field1", ""), *(("field0", text) for text in typed)]
    assert values_from({"properties": {"csrf": field, "left": {"type": "string"}}}, entries) == {"csrf": value}


@pytest.mark.parametrize(("kind", "typed"), [("number", "nan"), ("number", "1,5"), ("array", "[1,")])
def test_a_value_of_another_type_names_its_field(kind, typed):
    with pytest.raises(Invalid, match=r"^Unit price: (enter a number|this could not be read)"):
        values_from({"properties": {"unit_price": {"type": kind}}}, [("field0", typed)])


@pytest.mark.parametrize("default", ["Ann", "7", 7, "true", '"quoted"', {"a": ["1"]}])
def test_a_value_of_any_type_comes_back_as_it_was_shown(default):
    schema = {"properties": {"value": {"default": default}}}
    (field,) = fields_of(schema)
    assert values_from(schema, [(field.key, field.text)]) == {"value": default}
