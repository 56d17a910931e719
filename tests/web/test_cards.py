"""A card shows every argument whole, and nothing in it is invisible."""

import json
import unicodedata
from datetime import UTC, datetime
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core.controls import Controls
from glassdesk.core.steps import Approval, Origin, Step
from glassdesk.text.masking.masker import Masker
from glassdesk.web.rendering import render_template
from glassdesk.web.views.cards import card_for

UNSEEN = "\x00\r\x1b\x7f\x85\xad\u034f\u061c\u115f\u200b\u200c\u200d\u2028\u202e\u2066\u2800\u3164\ufe0f\U000e0041"
TRAPS = ["token='", 'secret: "', "password=x", "\n", " ", "</dd>", "<!--", "&lt;", "DROP t;", "x" * 3000, *UNSEEN]
TEXTS = st.lists(st.sampled_from(TRAPS) | st.text(st.characters(codec="utf-8", exclude_characters="\\"))).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers(-(10**12), 10**12) | st.floats(-1e9, 1e9) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["a", "b\u200b"]), inner),
    max_leaves=8,
)


class Arguments(HTMLParser):
    """Collects the text of a card's names and values, as a browser would show it."""

    def __init__(self, html):
        super().__init__()
        self.names, self.values, self._into = [], [], None
        self.leaves, self._is_in_leaf = [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if tag == "bdi":
            self._is_in_leaf = True
            self.leaves.append("")
        if tag == "dt" or (tag == "dd" and "class" not in dict(attributes)):
            self._into = self.names if tag == "dt" else self.values
            self._into.append("")

    def handle_endtag(self, tag):
        self._is_in_leaf = False
        if tag in ("dt", "dd"):
            self._into = None

    def handle_data(self, data):
        if self._is_in_leaf:
            self.leaves[-1] += data
        if self._into is not None:
            self._into[-1] += data


def on_card(arguments):
    asked = Approval(id="1", expires_at=datetime.now(UTC))
    step = Step(id="1", server="crm", tool="put", arguments=arguments, status="waiting", approval=asked)
    return Arguments(render_template("approval.html", card=card_for(step), action="", csrf=""))


def test_the_note_on_rows_that_differ_stands_above_the_rows():
    note = "Rows that differ from Data · Query: 4 (S003)."
    asked = Approval(id="1", expires_at=datetime.now(UTC), origins={"rows": Origin(source=None, note=note)})
    rows = [{"sku": f"S{number:03}"} for number in range(99)]
    step = Step(id="1", server="crm", tool="put", arguments={"rows": rows}, status="waiting", approval=asked)
    above, below = render_template("approval.html", card=card_for(step), action="", csrf="").split("gd-arguments")
    assert (f'<p class="gd-warning">Rows · {note}</p>' in above, note in below) == (True, False)


def leaves_of(value):
    """Lists what a card must show of a value, in any order."""
    if value in (None, [], {}):
        return ["(empty)"]
    if isinstance(value, dict | list):
        return [leaf for inner in (value.values() if isinstance(value, dict) else value) for leaf in leaves_of(inner)]
    if isinstance(value, bool):
        return ["Yes" if value else "No"]
    if isinstance(value, str):
        return [value if value and value == value.strip() else f'"{value}"']
    return [json.dumps(value)]


@given(VALUES)
def test_any_argument_that_is_no_secret_can_be_read_back_from_its_card(value):
    card = on_card(Masker.of(Controls()).mask_arguments({"note": value}))

    assert not [each for each in card.values[0] if unicodedata.category(each) in ("Cc", "Cf") and each not in "\n\t"]
    shown = [leaf.encode("latin-1", "backslashreplace").decode("unicode_escape") for leaf in card.leaves if leaf]
    assert sorted(shown) == sorted(leaves_of(value))


def test_a_list_of_records_is_a_table_with_a_column_for_every_field():
    card = on_card({"lines": [{"sku": "A1", "unit_price": 2.5}, {"sku": "B2", "is_gift": True}]})
    assert card.values[0].split() == ["#SkuUnit", "priceIs", "gift", "1A12.52B2Yes"]
    assert card.leaves == ["A1", "2.5", "", "B2", "", "Yes"]


@pytest.mark.parametrize("character", UNSEEN)
def test_a_character_that_draws_nothing_is_spelt_out_in_a_name_and_a_value(character):
    card, spelt = on_card({f"t{character}o": f"1{character}2"}), ascii(character)[1:-1]
    assert (card.names, card.values) == ([f"T{spelt}o"], [f"1{spelt}2"])


def test_ordinary_text_stays_and_space_at_an_end_shows():
    values = {"a": "Müller 注文 مرحبا ❤️\n\tok", "b": "", "c": "A001 "}
    assert on_card(values).values == [values["a"], '""', '"A001 "']


def test_names_that_would_read_alike_are_shown_as_they_are():
    assert on_card({"user_id": 1, "userId": 2, "dry_run": True}).names == ["user_id", "userId", "Dry run"]
