import json
from itertools import pairwise
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core.events import RunEnded, StepEvent, Text
from glassdesk.core.steps import Approval, Step, StepStatus
from glassdesk.faces.chat.markdown import escape_for_display
from glassdesk.faces.chat.transcript import Transcript
from glassdesk.web.views.card_values import describe_value
from glassdesk.web.views.cards import card_for
from glassdesk.web.views.steps import details_of


def step(**fields):
    asked = Approval(id="s", expires_at="2030-01-01T00:00:00Z")
    return Step(id="s", server="crm", tool="findPeople", approval=asked, **{"arguments": {}, "status": "ok"} | fields)


def changed(status):
    return StepEvent(run_id="r", seq=0, type="step_changed", step=step(status=status))


@given(st.sets(st.integers(1, 7)))
def test_the_page_ends_the_same_however_the_events_were_batched(cuts):
    def text(message_id, words):
        return Text(run_id="r", seq=0, message_id=message_id, text=words)

    events = [text("a", "A1"), text("a", ":B5"), changed("waiting"), changed("ok"), text("b", "x"), text("b", "y")]
    events.append(RunEnded(run_id="r", seq=0, status="cancelled"))
    live, resumed, page, edges = Transcript(), Transcript(), {}, [0, *sorted(cuts), len(events)]
    for start, end in pairwise(edges):
        for name, item in live.add(events[start:end]):
            if name == "new_message":
                page[item["id"]] = item
            elif name == "delete_message":
                del page[item["id"]]
    resumed.add(events)

    assert list(page.values()) == list(resumed.messages.values())
    assert [item["output"] for item in page.values()] == ["A1\\:B5", " ", "xy", "Stopped\\.", ""]


def test_each_status_has_its_own_words_and_icon():
    shown = [Transcript().add([changed(status)])[0][1] for status in get_args(StepStatus)]
    assert len({item["name"] for item in shown}) == len({item["metadata"]["icon"] for item in shown}) == len(shown)


def test_a_card_spells_out_what_would_hide_or_reorder_text():
    card = card_for(step(arguments={"to_account": "12\u202e34", "note": "注文\nok"}))
    assert (card["title"], [(field.name, describe_value(field.value)["text"]) for field in card["fields"]]) == (
        "Crm · Find people",
        [("To account", "12\\u202e34"), ("Note", "注文\nok")],
    )


def test_rows_become_a_table_that_says_what_it_leaves_out():
    (section,) = details_of(step(result=json.dumps([{"unit_price": 1.5}] * 120).replace("1.5", "1.50")))["sections"]
    assert (section["view"]["columns"], section["view"]["rows"][0]) == (["Unit price"], ["1.50"])
    assert section["view"]["more"] == "20 more rows are not shown."


@pytest.mark.parametrize(
    "kept",
    [
        "`a:b`",
        "``a:b``",
        "Code:\n\n    a:b",
        "www.example.com:80/a",
        "`**是**好`",
        "```\nx:y",
        "https://example.com:8080/a",
        "|:--|--:|",
        "Note: this",
    ],
)
def test_colons_that_markdown_needs_are_kept(kept):
    assert escape_for_display(kept) == kept
