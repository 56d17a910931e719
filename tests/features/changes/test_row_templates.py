"""A template puts each cell in the type that the tool's schema asks for."""

import json
from decimal import Decimal

import pytest

from glassdesk.features.changes.lanes import Lanes, carry_over
from glassdesk.features.changes.row_templates import RowTemplate


def fill(value, field, cell):
    schema = {
        "properties": {"lines": {"items": {"$ref": "#/$defs/Line"}}},
        "$defs": {"Line": {"properties": {"x": field}}},
    }
    return RowTemplate({"lines": [{"x": value}]}, schema, ["unit_price"]).fill({"unit_price": cell})["lines"][0]["x"]


@pytest.mark.parametrize(
    ("field", "cell", "expected"),
    [
        ({"type": "string"}, Decimal("74.60"), "74.60"),
        ({"type": "string"}, 1004, "1004"),
        ({"anyOf": [{"type": "number"}, {"type": "null"}]}, Decimal("74.60"), 74.6),
        ({"type": "integer"}, Decimal("5.0"), 5),
        ({"type": "integer"}, Decimal("5.5"), 5.5),
        ({"type": "boolean"}, "TRUE", True),
        ({"type": "boolean"}, "No", False),
        ({"type": "boolean"}, 1, True),
        ({"type": "boolean"}, "later", "later"),
        ({"type": "array", "items": {"type": "string"}}, 7, ["7"]),
        ({"type": "array"}, '["a", "b"]', ["a", "b"]),
        ({}, "007", "007"),
        ({"type": "number"}, " ", None),
    ],
)
def test_a_whole_cell_takes_the_type_of_its_place(field, cell, expected):
    filled = fill("{{ Unit price }}", field, cell)
    assert (filled, type(filled)) == (expected, type(expected))


def test_a_cell_in_json_text_is_escaped_and_one_in_plain_text_is_not():
    cell = 'A "5\\" reel", {{unit_price}}\n'
    text = fill('{"summary": "Was \\"{{unit_price}}", "raw": {{unit_price}}}', {"type": "string"}, cell)
    assert json.loads(text) == {"summary": f'Was "{cell}', "raw": cell}
    assert fill("[{{unit_price}}]", {}, cell) == f"[{cell}]"


def test_a_row_with_several_records_joins_their_lanes():
    lanes = Lanes()
    follows = [lanes.add(number, keys) for number, keys in enumerate([["a"], ["b"], ["c"], ["a", "b"], ["b"], []], 1)]
    assert follows == [False, False, False, True, True, False]
    assert lanes.list_shared() == {1: 1, 2: 1, 4: 1, 5: 1}


def test_the_next_row_expects_what_the_last_one_changed_and_not_what_others_did():
    shown = {"cost": 1, "note": "a"}
    assert carry_over(shown, {"cost": 1, "note": "b"}, {"cost": 2, "note": "b"}) == {"cost": 2, "note": "a"}
