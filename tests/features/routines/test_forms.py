"""A workflow's form offers the user's tables and columns, and understands what people type in it."""

from datetime import date

import pytest

from glassdesk.core.errors import Invalid
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.web.forms import values_from
from tests.support.in_process import upload


@pytest.mark.slow
async def test_tables_and_columns_are_listed_and_a_files_name_a_heading_and_words_are_understood(runtime, admin):
    await upload(runtime, "Our Sales.csv", b"Order Date,Net\n2026-12-01,5\n")
    launcher = runtime.service(Launcher)
    fields = (await launcher.get_runnable(admin, "workflow:monthly_sales_report")).form["properties"]

    async def read(**typed):
        work = Work(kind="workflow", target="monthly_sales_report", inputs=typed)
        return (await launcher.prepare(admin, work, today=date(2027, 1, 5))).plan.steps[0].arguments

    assert fields["table"]["suggestions"] == [("our_sales", "Our Sales.csv")]
    assert [column for column, _file in fields["date_column"]["suggestions"]] == ["order_date", "net"]
    assert await read(month="last month", table="our sales.csv", date_column="Order Date", amount_column="Net") == {
        "month": "2026-12",
        "table": "our_sales",
        "date_column": "order_date",
        "amount_column": "net",
    }
    with pytest.raises(Invalid, match="month: give one month"):
        await read(month="last week")


@pytest.mark.parametrize(
    ("typed", "items"),
    [
        ("kim@example.com, al@example.com", ["kim@example.com", "al@example.com"]),
        ("kim@example.com；al@example.com\nbo@example.com", ["kim@example.com", "al@example.com", "bo@example.com"]),
        ("Ray, Bob <bob@example.com>", ["Ray, Bob <bob@example.com>"]),
        ("nuts, bolts", ["nuts, bolts"]),
    ],
)
def test_only_addresses_are_split_at_commas(typed, items):
    schema = {"properties": {"to": {"type": "array", "items": {"type": "string"}}}}

    assert values_from(schema, [("field0", typed)]) == {"to": items}
