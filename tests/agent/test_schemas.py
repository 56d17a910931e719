import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.agent.prompt import as_function
from glassdesk.agent.schemas import restore_argument_names, shorten, simplify_for_model
from glassdesk.core.tools import Tool

TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("schema", "fields"),
    [
        ({"type": "object"}, {}),
        ({"properties": {"a": {"type": "array"}}}, {"a": {"type": "array", "items": {}}}),
        ({"anyOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]}, {"a": TEXT, "b": TEXT}),
        ({"properties": {"a": {"$ref": "#/x/1"}}, "x": [{}, TEXT]}, {"a": TEXT}),
        ({"properties": {"a": {"$ref": "#/$defs/gone", "description": "Kept"}}}, {"a": {"description": "Kept"}}),
        ({"properties": {"a": {"$ref": "#"}}}, {"a": {"properties": {"a": {}}}}),
        ({"properties": {"a": {"type": "string", "required": True}, "title": TEXT}}, {"a": TEXT, "title": TEXT}),
        ({"properties": {"a": {"type": "int", "description": None, "enum": []}}}, {"a": {"type": "integer"}}),
        ({"properties": {"a": {"properties": {}, "required": ["b"]}}}, {"a": {"properties": {}, "required": []}}),
    ],
    ids=[
        "no properties",
        "no items",
        "root anyOf",
        "into a list",
        "missing",
        "to itself",
        "draft 3",
        "faulty",
        "no such field",
    ],
)
def test_a_schema_is_repaired_for_the_model(schema, fields):
    copy = simplify_for_model(schema)
    assert (copy["type"], copy["properties"]) == ("object", fields)


def test_references_that_multiply_stay_small():
    levels = {
        f"d{n}": {"properties": {name: {"$ref": f"#/$defs/d{n + 1}"} for name in "abcdefghij"}} for n in range(30)
    }
    assert len(json.dumps(simplify_for_model({"$ref": "#/$defs/d0", "$defs": levels}))) < 100_000


@given(st.sets(st.sampled_from(["to[city]", "to(city)", "to_city", "2fa", "x-id"]) | st.text(max_size=80), max_size=8))
def test_any_argument_names_are_aliased_and_mapped_back(names):
    schema = {"properties": dict.fromkeys(names, TEXT), "required": list(names)}
    aliases = simplify_for_model(schema)["required"]

    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name) for name in aliases)
    assert set(restore_argument_names(dict.fromkeys(aliases, "x"), schema)) == names


def test_nested_names_are_aliased_and_mapped_back_and_other_keys_stay():
    line = {"type": "object", "properties": {"単価": TEXT, "Unit Price": TEXT}, "required": ["単価"]}
    schema = {"properties": {"lines": {"anyOf": [{"items": {"$ref": "#/$defs/line"}}, {"type": "null"}]}}}
    schema["$defs"] = {"line": line}
    offered = simplify_for_model(schema)["properties"]["lines"]["anyOf"][0]["items"]
    first, second = offered["properties"]
    sent = {"lines": [{first: "1", second: {first: "free"}}]}

    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) for name in (first, second))
    assert (offered["required"], offered["properties"][first]["description"]) == ([first], '(stands for "単価")')
    assert restore_argument_names(sent, schema) == {"lines": [{"単価": "1", "Unit Price": {first: "free"}}]}


def test_what_llama_cpp_cannot_make_a_grammar_of_is_said_in_words():
    copy = simplify_for_model({"properties": {"pattern": {"type": "string", "pattern": r"\d+", "maxLength": 2**31}}})
    assert copy["properties"] == {"pattern": TEXT | {"description": r"(pattern \d+, maxLength 2147483648)"}}


def test_every_limit_is_said_in_words():
    fields = {
        "size": {"description": "Rows", "anyOf": [{"type": "integer", "minimum": 0, "maximum": 100}, {"type": "null"}]},
        "price": {"type": "number", "exclusiveMinimum": 0, "multipleOf": 0.01},
        "tags": {"type": "array", "maxItems": 3, "uniqueItems": True},
        "code": {"type": "string", "pattern": "a" * 300},
    }
    copy = simplify_for_model({"properties": fields}, states_all_limits=True)

    assert {name: field["description"] for name, field in copy["properties"].items()} == {
        "size": "Rows (minimum 0, maximum 100)",
        "price": "(exclusiveMinimum 0, multipleOf 0.01)",
        "tags": "(maxItems 3, uniqueItems True)",
        "code": f"(pattern {'a' * 300})",
    }
    assert copy["properties"]["size"]["anyOf"][0] == {"type": "integer", "minimum": 0, "maximum": 100}


def test_a_shortened_schema_keeps_its_limits_and_a_null_that_means_something():
    number = [{"type": "integer", "maximum": 12}, {"type": "null"}]
    fields = {"month": {"anyOf": number, "default": None}, "days": {"anyOf": number, "default": 7}}
    whole = simplify_for_model({"properties": fields, "additionalProperties": False}, states_all_limits=True)
    month = {"type": "integer", "description": "(maximum 12)"}

    assert shorten(whole) == {"type": "object", "properties": whole["properties"] | {"month": month}, "required": []}


def test_only_a_built_in_tools_guards_on_length_are_left_out():
    schema = {"type": "object", "properties": {"text": TEXT | {"maxLength": 280}}}
    tools = [Tool(server, "post", "", schema, "read", is_builtin=True) for server in ("mailer", "workflows")]
    tools.append(Tool("blog", "post", "", schema, "read"))

    assert ["maxLength 280" in str(as_function(tool)) for tool in tools] == [False, True, True]
