"""Reports and charts show the digits and the text that they were given."""

import json

import pytest

from glassdesk.core.charts import Chart
from glassdesk.features.reports.jobs.markdown import nodes_in, references_in, tree_of
from glassdesk.features.reports.plotly import figure_of
from glassdesk.store import files
from tests.support.in_process import use
from tests.support.samples import text_of

pytestmark = pytest.mark.slow

RATES = """SELECT * FROM (VALUES ('EUR', 1.08345, 0.000012345678, 9007199254740993, 1234567890123456.789))
    AS rates(currency, rate, tiny, tracking, large)"""


async def file_of(runtime, admin, step):
    assert step.status == "ok", step.result
    return (await runtime.db.run(files.get_owned, admin.id, step.files[0].id)).content


async def test_no_digit_is_dropped_in_a_table_a_charts_labels_or_its_hover_text(runtime, admin):
    table = await use(runtime, "data", "query", sql=RATES)
    bars = await use(runtime, "charts", "draw_chart", kind="bar", title="Bars", result=table.id)
    pie = await use(runtime, "charts", "draw_chart", kind="pie", title="Pie", result=table.id)
    markdown = f"![]({table.id})\n\n![]({bars.id})\n\n![]({pie.id})"
    report = await use(runtime, "reports", "make_report", title="Rates", markdown=markdown)
    in_table, _title, in_charts = text_of(await file_of(runtime, admin, report)).partition("Bars")
    figure = figure_of(Chart.model_validate_json(await file_of(runtime, admin, bars)))
    labels = ["1.08345", "0.000012345678", "9,007,199,254,740,993", "1,234,567,890,123,456.789"]

    assert "EUR 1.08345 0.000012345678 9007199254740993 1,234,567,890,123,456.789" in in_table
    assert [label for label in labels if label not in in_charts] == []
    assert "1.08345 (100.0%)" in in_charts
    assert [trace["hovertext"] for trace in figure["data"]] == [[f"EUR: {label}"] for label in labels]


async def test_every_bar_has_its_name_and_its_value(runtime, admin):
    markdown = []
    for prefix, count in (("Shop", 30), ("Depot", 50)):
        sql = f"SELECT '{prefix}' || (100 + n) AS place, {count}001 + 7 * n AS amount FROM range({count}) AS numbers(n)"
        table = await use(runtime, "data", "query", sql=sql)
        chart = await use(runtime, "charts", "draw_chart", kind="bar", title=prefix, result=table.id)
        markdown.append(f"![]({chart.id})")
    report = await use(runtime, "reports", "make_report", title="Sales", markdown="\n\n".join(markdown))
    text = text_of(await file_of(runtime, admin, report))

    for prefix, count in (("Shop", 30), ("Depot", 50)):
        labels = [label for n in range(count) for label in (f"{prefix}{100 + n}", f"{count * 1000 + 1 + 7 * n:,}")]
        assert [label for label in labels if label not in text] == []
    assert ("Shop (1/" in text, "Depot (2/2)" in text) == (False, True)


async def test_text_that_looks_like_markup_stays_as_written(runtime, admin):
    lines = [
        "10*20*30",
        "3~5日、100~200円",
        "2**3 and 4**5",
        "(a+b)*(c+d)*e",
        "长*宽*高",
        "count(*) or count(*)",
        "[Deposit]: 500",
        "rates[0](12)",
        "2023. Founded\n2025. Sold",
    ]
    markdown = "\n\n".join([*lines, "| Item | Size |\n|---|---|\n| Box | 10 | 20 |"])
    report = await use(runtime, "reports", "make_report", title="Sizes", markdown=markdown)
    text = text_of(await file_of(runtime, admin, report))

    assert [line for line in lines if "".join(line.split()) not in text.replace(" ", "")] == []
    assert "Box 10 | 20" in text


@pytest.mark.parametrize(
    ("markdown", "style"),
    [("a *b* c", "em"), ("**10**kg", "strong"), ("共**8**台", "strong"), ("**合计：**五", "strong"), ("~~old~~", "s")],
)
def test_real_markup_still_styles(markdown, style):
    assert style in [node["type"] for node in nodes_in(tree_of(markdown))]


def test_a_caption_stays_as_written():
    assert [node["title"] for node in references_in(tree_of("![10*20*30, 3~5](abc)"))] == ["10*20*30, 3~5"]


@pytest.mark.parametrize("code", ["[{'n': n} for n in range(2001)]", "[{f'c{n}': n for n in range(17)}]"])
async def test_a_table_too_large_for_a_report_is_refused_and_never_cut(runtime, code):
    table = await use(runtime, "sandbox", "run_python", code=code)
    report = await use(runtime, "reports", "make_report", title="All", markdown=f"![]({table.id})")
    assert (report.status, "2000 rows and 16 columns" in report.result) == ("error", True)


async def test_python_is_given_every_digit_of_a_number_that_no_float_holds(runtime):
    table = await use(runtime, "data", "query", sql=RATES)
    code = "[rates[0]['rate'] * 2.0, str(rates[0]['large'])]"
    step = await use(runtime, "sandbox", "run_python", code=code, inputs={"rates": table.id})
    assert json.loads(step.result)["value"] == [2.1669, "1234567890123456.789"]
