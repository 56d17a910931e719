"""A step's table is sorted, filtered and paged as a whole, for its owner alone."""

from dataclasses import replace
from decimal import Decimal

import pytest

from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.steps import Step, TableOutline
from glassdesk.features.tables import service
from glassdesk.features.tables.selection import ListedRows, Selection, select_page
from glassdesk.features.tables.service import Tables
from glassdesk.web.views.tables import find_answer_tables
from tests.support.in_process import use
from tests.support.paged import Erp, fetch


def pick(cells, column_type="TEXT", **selection):
    source = ListedRows([("value", column_type)], [[cell] for cell in cells])
    return [text for (text,) in select_page(source, Selection(**selection)).rows]


async def read(runtime, step, **selection):
    admin = await runtime.accounts.first_admin()
    return await runtime.service(Tables).read_page(admin, step.id, Selection(**selection))


@pytest.mark.parametrize(
    "ordered",
    [
        [Decimal("-2.50"), 9, 10, 12345678901234567890123, 12345678901234567890124],
        ["9.50", "10.00", "100"],
        ["2025-01-02T01:00:00+09:00", "2025-01-01T20:00:00Z", "2025-01-02"],
        ["apple", "Émile", "Fred", "zoe"],
    ],
)
def test_cells_sort_as_what_they_are_and_empty_ones_come_last(ordered):
    texts = list(map(str, ordered))
    assert pick([None, *ordered[::-1]], sort=0) == [*texts, ""]
    assert pick([None, *ordered], sort=0, descending=True) == [*texts[::-1], ""]


@pytest.mark.parametrize(
    ("cells", "typed", "expected"),
    [
        ([9, 100, Decimal("100.01"), None], "> 100", ["100.01"]),
        ([Decimal("5.00"), 50], "=5", ["5.00"]),
        (["paid", "Unpaid"], "PAID", ["paid", "Unpaid"]),
        (["paid", "Unpaid"], "=Paid", ["paid"]),
        (["paid", None], "=", [""]),
        (["2025-03-31T23:00:00", "2025-04-01T00:00:00"], "<=2025-03-31", ["2025-03-31T23:00:00"]),
    ],
)
def test_a_filter_searches_or_compares(cells, typed, expected):
    assert pick(cells, filters=[(0, typed)]) == expected


def test_a_selection_that_makes_no_sense_is_refused():
    with pytest.raises(Invalid, match="plain number"):
        pick([1], "BIGINT", filters=[(0, ">1,000")])
    with pytest.raises(Invalid, match="1 columns"):
        pick([1], sort=1)


@pytest.mark.parametrize("quick_cells", [1000, 0], ids=["in a thread", "in a job"])
async def test_a_page_comes_from_the_whole_of_a_fetched_table(runtime, monkeypatch, quick_cells):
    monkeypatch.setattr(service, "QUICK_CELLS", quick_cells)
    await Erp.added_to(runtime)
    step = await fetch(runtime)

    page = await read(runtime, step, sort=1, descending=True, filters=[(0, "<22")], offset=1, limit=2)

    assert (page.rows, page.total, page.matching) == ([["20", "20.5"], ["19", "19.5"]], 25, 21)


async def test_only_its_owner_reads_a_table_and_its_calls(runtime):
    await Erp.added_to(runtime)
    step = await fetch(runtime)
    tables = runtime.service(Tables)
    admin = await runtime.accounts.first_admin()
    other = replace(admin, id="someone else")

    calls = await tables.read_calls(admin, step.id, Selection())

    assert [row[2] for row in calls.rows] == ["", "Cursor: 10", "Cursor: 20"]
    for method, wanted in ((tables.read_page, Selection()), (tables.read_calls, Selection()), (tables.download, "csv")):
        with pytest.raises(NotFound):
            await method(other, step.id, wanted)


@pytest.mark.slow
async def test_a_long_list_keeps_its_masks_and_its_text(runtime):
    erp = await Erp.added_to(runtime)
    people = [{"id": number, "note": "=1+1", "password": f"hunter{number}"} for number in range(3000)]
    erp.serve({}, lambda: {"items": people})
    step = await use(runtime, "erp", "list")

    last = await read(runtime, step, offset=2999)
    file = await runtime.service(Tables).download(await runtime.accounts.first_admin(), step.id, "csv")

    assert last.rows[0][:2] == ["2999", "=1+1"]
    assert "•••" in last.rows[0][2]
    assert (await read(runtime, step, search="hunter")).matching == 0
    assert (file.content.count(b",'=1+1,"), b"hunter" in file.content) == (3000, False)


def test_the_answer_has_the_last_table_and_those_that_were_handed_on():
    def make(digit, server, tool, has_table=True, **arguments):
        outline = TableOutline(row_count=5, columns=[]) if has_table else None
        return Step(id=digit * 32, server=server, tool=tool, arguments=arguments, status="ok", table_outline=outline)

    fetched = make("1", "data", "fetch_all")
    joined = make("2", "data", "query", sql=f"FROM {fetched.id}")
    summed = make("3", "data", "query", sql=f"FROM {joined.id}")
    workbook = make("4", "reports", "make_workbook", False, sheets=[joined.id])
    write = make("5", "erp", "update", False)

    assert find_answer_tables([fetched, joined, summed], []) == [summed]
    assert find_answer_tables([fetched, joined, summed, workbook], []) == [joined, summed]
    assert find_answer_tables([fetched, write], []) == []
