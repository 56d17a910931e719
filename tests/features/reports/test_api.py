"""Charts and reports are made through the API."""

import io

import pytest
from PIL import Image

from tests.support.desk import file_of, result
from tests.support.samples import text_of, told
from tests.support.scripted_model import Call


def test_a_chart_takes_its_numbers_from_any_tools_result(user, model):
    draw = Call(
        "charts__draw_chart", kind="line", title="<a href='x'>Orders</a>", x="order_placed_at", y=["total_amount"]
    )
    model.play(Call("orders__list_recent_orders", user_id="U1001"), draw, "There.")
    run = user.chat()
    figure, orders = file_of(user, run, 1, format="plotly").json(), told(run)["orders"]

    assert figure["data"][0]["y"] == [order["total_amount"] for order in reversed(orders)]
    assert figure["layout"]["title"]["text"].startswith("&lt;a")
    assert Image.open(io.BytesIO(file_of(user, run, 1).content)).format == "PNG"


@pytest.mark.parametrize(
    ("choices", "said"),
    [
        ({"kind": "pie", "x": "id"}, "negative"),
        ({"kind": "bar"}, "stands in several rows"),
        ({"kind": "bar", "y": ["sum"]}, "There are: region, id, amount"),
        ({"kind": "bar", "x": "id", "y": ["region"]}, "not a number"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(user, choices, said):
    source = user.call(
        "sandbox", "run_python", code="[dict(region='N', id=i, amount=n) for i, n in zip('ab', (1, -1))]"
    )
    assert said in result(user.call("charts", "draw_chart", title="T", result=told(source)["result"], **choices))


def test_a_report_sets_text_as_text_in_any_script_and_tells_what_it_lacks(user):
    table = told(user.call("sandbox", "run_python", code="[{'地区': '#emph[华东]', 'amount': 1234567.5}]"))["result"]
    chart = told(user.call("charts", "draw_chart", kind="pie", title="売上 $a$", result=table))["result"]
    markup = '#read("report.json") $x$ <b>@a</b> // kept'
    markdown = f"## 概要\n\n{markup}\n\n- **合计：**ひらがな 🦊\n\n![]({table})\n\n![]({chart})"
    run = user.call("reports", "make_report", title="A/B #1", markdown=markdown)
    text = text_of(file_of(user, run).content)

    assert all(each in text for each in ("A/B #1", markup, "合计：ひらがな □", "#emph[华东] 1,234,567.5", "売上 $a$"))
    assert told(run)["warning"].endswith("🦊")
    assert [event["text"] for event in user.events(run) if event["type"] == "notice"] == [told(run)["warning"]]
