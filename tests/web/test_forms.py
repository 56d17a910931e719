import pytest

from glassdesk.core.errors import Invalid
from glassdesk.web.forms import values_from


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
        ({"type": "object"}, ['{"a": [1]}'], {"a": [1]}),
    ],
)
def test_what_is_typed_gets_its_schemas_type(field, typed, value):
    entries = [("csrf", "x"), ("field1", ""), *(("field0", text) for text in typed)]
    assert values_from({"properties": {"csrf": field, "left": {"type": "string"}}}, entries) == {"csrf": value}


@pytest.mark.parametrize(("kind", "typed"), [("number", "nan"), ("number", "1,5"), ("array", "[1,")])
def test_a_value_of_another_type_names_its_field(kind, typed):
    with pytest.raises(Invalid, match="Unit price must be"):
        values_from({"properties": {"unit_price": {"type": kind}}}, [("field0", typed)])
