"""A doubt on a table comes with each answer that it bears on."""

import json

import pytest

from glassdesk.features.uploads.descriptions import MAX_DOUBTS
from glassdesk.store.tables.files import UploadRow
from glassdesk.web.views.outputs import outputs_of
from tests.support.in_process import upload, use

pytestmark = pytest.mark.slow


async def test_a_query_repeats_the_doubts_on_what_it_reads(runtime):
    await upload(runtime, "fees.csv", b"who,day,fee\nAnn,01/02/2024,10\nBob,03/04/2024,20\nTotal,,35\n")

    step = await use(runtime, "data", "query", sql="SELECT count(*), sum(fee) FROM fees")
    by_day = await use(runtime, "data", "query", sql="SELECT max(day) FROM fees")
    other = await use(runtime, "data", "query", sql="SELECT 1")

    (doubt,) = outputs_of(step)["doubts"]
    assert doubt == json.loads(step.result)["doubts"]
    assert doubt.startswith('fees: who: "Total" in row 4 is counted as data')
    assert "the day or the month first" in json.loads(by_day.result)["doubts"]
    assert "doubts" not in json.loads(other.result)


async def test_doubts_past_the_limit_are_counted(runtime):
    columns = range(MAX_DOUBTS + 2)
    lines = [",".join(f"day{n}" for n in columns), ",".join("01/02/2024" for _n in columns)]
    await upload(runtime, "days.csv", "\n".join(lines).encode())

    step = await use(runtime, "data", "query", sql="FROM days")

    *named, last = json.loads(step.result)["doubts"].splitlines()
    assert (len(named), last) == (MAX_DOUBTS, "Further doubts, which the file's own step lists: 2.")


async def test_a_note_does_not_quote_a_secret(runtime):
    await upload(runtime, "logins.csv", b"who,password\nAnn,481516\nBob,234299\nCy,hunter two\n")
    steps = [
        await use(runtime, "uploads", "open_file", file="logins.csv"),
        await use(runtime, "data", "list_tables"),
        await use(runtime, "data", "query", sql="FROM logins"),
    ]
    for step in steps:
        assert ("kept as text" in step.result, "hunter" in step.result) == (True, False)


async def test_the_label_of_a_row_that_left_shows_no_secret(runtime):
    await upload(runtime, "keys.csv", b"password,who,n\nabc,Ann,1\ndef,Bob,5\n\n* hunter2,,\n,password: tiger77x,\n")
    step = await use(runtime, "uploads", "open_file", file="keys.csv")

    assert "remarks below the table: row 5, 6" in step.result
    assert ("hunter2" in step.result, "tiger77x" in step.result) == (False, False)


async def test_a_file_that_was_stored_without_its_doubts_is_read_again_when_it_comes_again(runtime):
    content = b"who,fee\nAnn,10\nBob,20\nTotal,35\n"
    first = await upload(runtime, "fees.csv", content)

    def forget(session):
        table = {key: value for key, value in first.tables[0].items() if key != "doubts"}
        session.get(UploadRow, first.id).tables = [table | {"rows": 2}]

    await runtime.db.run(forget)
    again = await upload(runtime, "fees.csv", content)

    assert (again.id, again.tables) == (first.id, first.tables)
