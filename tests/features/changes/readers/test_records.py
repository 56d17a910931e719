"""A reply gives the record only if it really is the one that was asked for."""

import json

import pytest

from glassdesk.features.changes.readers.values import is_same_value
from tests.support.readers import make_tool, pair_with

PRODUCT = {"id": "7", "name": "Reel", "cost": 5}


async def read(reply, write="update_product product_id cost", reader="get_product product_id", **arguments):
    async def answer(_tool, _arguments):
        return reply if isinstance(reply, str) else json.dumps(reply)

    aim = pair_with(make_tool(write, "write"), [make_tool(reader)]).aim(arguments or {"product_id": "7", "cost": 6})
    return await aim.read(answer)


@pytest.mark.parametrize(
    "reply",
    [
        PRODUCT,
        {"ok": True, "data": {"product": PRODUCT}},
        {"id": "request-1", "result": PRODUCT},
        {"query": {"product_id": "7"}, "items": [PRODUCT | {"id": "8"}, PRODUCT]},
        {"result": json.dumps(PRODUCT)},
        f"Here it is:\n```json\n{json.dumps(PRODUCT)}\n```",
    ],
)
async def test_the_record_is_found_in_its_wrapper(reply):
    assert await read(reply) == PRODUCT


@pytest.mark.parametrize(
    "reply",
    [
        PRODUCT | {"id": "70"},
        {"id": "8", "cost": 5, "supplier": {"id": "7", "cost": 1}},
        {"id": "7", "product_id": "8", "cost": 5},
        [PRODUCT, PRODUCT | {"cost": 9}],
        {"error": "not found", "product_id": "7"},
        {"found": False, "cost": None},
        {"sku": "B-8", "name": "Another", "cost": 5},
        {"query": {"product_id": "7"}, "items": []},
        "Error: there is no product 7",
        "ID: 8\nCost: 5",
    ],
)
async def test_another_record_or_a_refusal_is_not_taken_for_it(reply):
    assert await read(reply) is None


async def test_a_read_by_id_need_not_repeat_the_id():
    assert await read({"cost": 5, "currency": "EUR"}) == {"cost": 5, "currency": "EUR"}


async def test_prose_gives_each_record_its_own_lines():
    reply = "Products:\n\nID: 6\nCost: 1\n\nID: 7\nNote: One\nand two\nSupplier: null\nCost: 5\n\nAsk for more."
    assert await read(reply) == {"ID": "7", "Note": "One\nand two", "Supplier": None, "Cost": "5"}


async def test_a_refusal_in_text_is_not_taken_for_a_files_content():
    tools = ("write_file path content", "read_file path")
    assert await read("Hello\n", *tools, path="a", content="b") == {"path": "a", "content": "Hello\n"}
    assert await read("Error: no such file", *tools, path="a", content="b") is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (74.6, "74.60"),
        (0.1 + 0.2, 0.3),
        (" Reel\r\n", "Reel"),
        ("2026-01-05", "2026-01-05T00:00:00+01:00"),
        ("2026-01-05T10:00:00Z", "2026-01-05 11:00:00.000+01:00"),
        ("2026-01-05", "5 Jan 2026"),
        ("2026-01-05", "/Date(1767571200000+0000)/"),
        (True, "true"),
        (None, ""),
    ],
)
def test_another_spelling_is_the_same_value(one, other):
    assert is_same_value(one, other)
    assert is_same_value(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (74.6, 74.61),
        ("007", "7"),
        ("+4930", "4930"),
        ("1,500", 1500),
        (0, ""),
        (False, None),
        ("Reel", "reel"),
        (9007199254740993, 9007199254740992),
        ("2026-01-05", "2026-01-05T09:00:00"),
        ("2026-05-01", "05/01/2026"),
    ],
)
def test_another_value_is_not(one, other):
    assert not is_same_value(one, other)
    assert not is_same_value(other, one)
