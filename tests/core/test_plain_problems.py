"""What a person has entered wrongly is explained in their words and language, not in a validator's."""

from datetime import date
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from glassdesk.core.controls import validate_as
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import using_language
from glassdesk.core.plain_problems import explain_problems
from glassdesk.core.tools import title


class Order(BaseModel, extra="forbid"):
    code: str = Field("A1", pattern="^[A-Z][0-9]$")
    quantity: int = Field(1, ge=1, le=5000)
    unit_price: float | None = None
    size: Literal["S", "M", "L"] = "S"
    note: str = Field("-", min_length=1, max_length=5)
    lines: list[int] = Field([], max_length=2)
    due: date = date(2026, 1, 1)


def refusal_of(values):
    with pytest.raises(Invalid) as raised:
        validate_as(Order, values)
    return str(raised.value)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"code": "1"}, "Code: this is not written in the expected form"),
        ({"quantity": "many"}, "Quantity: enter a whole number"),
        ({"quantity": 0}, "Quantity: enter 1 or more"),
        ({"quantity": 5001}, "Quantity: enter 5,000 or less"),
        ({"unit_price": "1,5"}, "Unit price: enter a number, such as 1500.50"),
        ({"size": "XL"}, "Size: choose one of S, M, L"),
        ({"note": ""}, "Note: fill this in"),
        ({"note": "Too long"}, "Note: shorten this to 5 characters"),
        ({"lines": [1, 2, 3]}, "Lines: give no more than 2 entries"),
        ({"lines": [1, "x"]}, "Lines · 2: enter a whole number"),
    ],
)
def test_both_validators_are_put_into_the_same_words(values, words):
    assert refusal_of(values) == f"Nothing was saved: {words}."
    assert explain_problems(values, Order.model_json_schema()).lower() == words.lower()


def test_each_missing_field_is_named_once_as_its_form_names_it():
    schema = {"properties": {"to": {"title": "Send to"}}, "required": ["to", "due_date", "note"]}
    assert explain_problems({"note": ""}, schema) == "Send to: fill this in; Due date: fill this in"
    assert explain_problems({"to": 1, "due_date": 1, "note": 1}, schema) == ""


def test_the_advice_is_in_the_readers_language():
    assert refusal_of({"due": "soon"}) == "Nothing was saved: Due: enter a date, such as 2026-05-31."
    with using_language("ja"):
        assert "整数を入力してください" in refusal_of({"quantity": "many"})


@pytest.mark.parametrize(
    ("server", "shown"),
    [("ERP", "ERP"), ("HubSpot", "HubSpot"), ("E-Commerce", "E-Commerce"), ("web_search", "Web search")],
)
def test_a_servers_name_keeps_its_capitals(server, shown):
    assert title(server, "getOrderDetails") == f"{shown} · Get order details"
