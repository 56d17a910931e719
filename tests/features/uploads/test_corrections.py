"""A user sees how a table was read and corrects that, and the next file of its shape is read alike."""

import json
from datetime import date

import duckdb
import lxml.html
import pytest

from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.uploads import Spelling, Table
from glassdesk.features.uploads.corrections import Changes, Corrections, apply_changes
from glassdesk.features.uploads.jobs.tables.builder import build_tables
from glassdesk.features.uploads.jobs.tables.grid import Grid
from glassdesk.features.uploads.service import Uploads
from glassdesk.store.tables.files import UploadPreviewRow
from tests.support.in_process import upload, use
from tests.support.pages import Pages

pytestmark = pytest.mark.slow


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads lines that slashes part, with changes to the first table or with a habit. Gives the tables and its rows."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()

    def read(lines, habit=None, **changes):
        def build(**spelling):
            rows = enumerate((line.split(",") for line in lines.split("/")), 1)
            return build_tables([Grid("", rows, delimiter=",")], Spelling(**spelling))

        tables = build(habits=[habit] if habit else [])
        if changes:
            tables = build(corrections=[apply_changes(Changes(**changes), tables[0].preview)])
        return tables, duckdb.read_parquet("out/0").fetchall()

    return read


def test_a_preview_gives_each_row_its_role_and_shows_the_marked_rows_of_a_long_table(read):
    records = [f"name {n},x,{n * 7}" for n in range(300)]
    (table,), _rows = read("/".join(["Sales", "who,team,n", *records[:150], "who,team,n", *records[150:], "Total,,5"]))
    roles = {row.number: row.role for row in table.preview.rows}

    assert [roles[n] for n in (1, 2, 3, 153, 304)] == ["outside", "header", "data", "left_out", "doubtful"]
    assert (table.preview.range, len(roles) < 60) == ("A2:C304", True)


def test_a_chosen_header_is_found_again_below_a_longer_title(read):
    (table,), rows = read("Staff,May/name,city/Ann,Rome", header=[2])
    assert (table.columns, rows) == (["name", "city"], [("Ann", "Rome")])

    (later,), rows = read("Staff,June/By,Kim/name,city/Bo,Oslo/Cy,Bern", table.preview.habit)
    assert (rows, later.doubts) == ([("Bo", "Oslo"), ("Cy", "Bern")], [])
    assert read("Staff,June/name,town/Bo,Oslo", table.preview.habit)[0][0].preview.source == "file"


def test_a_range_never_cuts_a_longer_file_short(read):
    (table,), rows = read("who,n/Ann,1/Bo,5/Target,9", range="A1:B3")
    assert (len(rows), table.doubts) == (2, [])

    (later,), rows = read("who,n/Ann,1/Bo,5/Cy,2/Di,20/Target,9", table.preview.habit)
    assert (len(rows), "read to its end" in later.doubts[0].text) == (5, True)


def test_a_habit_drops_no_column_that_was_only_empty_before(read):
    (table,), _rows = read(",a,b/,1,2/,5,9", types={"a": "text"})
    assert read(",a,b/x,1,2/y,5,9", table.preview.habit)[1][0] == ("x", "1", 2)


def test_a_range_joins_what_was_taken_for_two_tables_and_may_drop_columns(read):
    lines = "who,n,note/Ann,1,a//Bo,open,b/Cy,7,c"
    assert len(read(lines)[0]) == 2
    (table,), rows = read(lines, range="A1:B5")
    assert (table.columns, len(rows)) == (["who", "n"], 3)


def test_a_kept_row_is_remembered_by_its_label_and_not_by_its_number(read):
    (table,), rows = read("who,n/Acme,100/Bolt,200/Total Energies,300", keep=[4])
    assert (len(rows), table.doubts) == (3, [])

    (later,), rows = read("who,n/Acme,1/Bolt,2/Cedar,4/Total Energies,7", table.preview.habit)
    assert (len(rows), later.doubts) == (4, [])
    (later,), rows = read("who,n/Acme,1/Bolt,2/Total,3", table.preview.habit)
    assert (len(rows), "was not found here" in later.doubts[0].text) == (2, True)


def test_a_row_that_is_left_out_settles_its_doubt_and_a_record_never_leaves_the_next_file_unsaid(read):
    (table,), rows = read("who,n/Ann,1/Bo,5/Total,99", leave_out=[4])
    assert (len(rows), table.doubts) == (2, [])

    (table,), rows = read("who,n/Ann,1/Bo,5/Cy,20/Total,26", leave_out=[3])
    assert rows == [("Ann", 1), ("Cy", 20)]
    (later,), rows = read("who,n/Bo,2/Di,3", table.preview.habit)
    assert (rows, later.doubts[0].text.endswith("may be data here: row 2.")) == ([("Di", 3)], True)


def test_a_row_is_found_again_though_the_date_in_its_label_has_changed(read):
    (table,), _rows = read("who,n/Ann,1/Bo,5/Total to 30.11.2026,99", leave_out=[4])
    (later,), rows = read("who,n/Ann,2/Bo,5/Cy,20/Total to 31.12.2026,80", table.preview.habit)
    assert (len(rows), later.doubts) == (3, [])


@pytest.mark.parametrize(
    ("chosen", "written", "values", "has_doubt"),
    [
        ("text", "10/20", ["10", "20"], False),
        ("number", "007/n.a./open/$5", [7, None, None, 5], True),
        ("number_decimal_comma", "1.234/2.500", [1234, 2500], False),
        ("date_month_first", "01-02-2024/45292/soon", [date(2024, 1, 2), date(2024, 1, 1), None], True),
        ("duration", "7:30/-0:15", [7.5, -0.25], False),
    ],
)
def test_a_column_takes_the_chosen_type_and_names_what_does_not_fit(read, chosen, written, values, has_doubt):
    lines = "who,value/" + "/".join(f"Ann,{value}" for value in written.split("/"))
    (table,), rows = read(lines, types={"value": chosen})

    assert [row[-1] for row in rows] == values
    assert [doubt.column for doubt in table.doubts] == ["value"] * has_doubt
    assert read(lines, table.preview.habit)[1] == rows


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"range": "all"}, "first and last cell"),
        ({"range": "F1:G2"}, "no cells"),
        ({"header": [9]}, "above the end"),
        ({"keep": [70]}, "Row 70 is not among"),
        ({"types": {"m": "text"}}, "There are: who, n"),
    ],
)
def test_a_correction_that_cannot_hold_says_why(read, changes, said):
    with pytest.raises(Invalid, match=said):
        read("who,n/Ann,1/Bo,5", **changes)


async def test_the_page_uploads_shows_and_corrects_and_the_habit_outlives_the_file_for_its_user_alone(runtime):
    uploads = runtime.service(Uploads)
    async with Pages(runtime) as pages, Pages(runtime) as others:
        await pages.sign_in_as_new_admin("zoe")
        await others.sign_in_as_new_admin("ada")
        (form,) = await pages.forms("/files")
        content = b"who,code\n<b>Ann</b>,10\nBo,50\nTotal,99\n"
        sent = await pages.post("/files", data=form.fields, files={"file": ("may.csv", content)})
        assert "/files/tables/may" in lxml.html.fromstring(sent.text).xpath("//@href")
        assert "&lt;b&gt;Ann" in (await pages.get("/files/tables/may")).text
        assert (await others.get("/files/tables/may")).status_code == 404

        form = await pages.form("/files/tables/may", "/may")
        assert "Rows before: 3. Rows now: 2." in (await form.send(row4="left_out", column1="text")).text
        assert (await form.send(row2="left_out")).status_code == 409

        await uploads.delete(pages.user, (await uploads.list_for(pages.user))[0].id)
        june = b"who,code\nCy,1\nDi,2\nEd,4\nTotal,99\n"
        (own,) = (await uploads.add(pages.user, "june.csv", june, Spelling())).tables
        (other,) = (await uploads.add(others.user, "june.csv", june, Spelling())).tables
        assert [(each["rows"], each["types"][1]) for each in (own, other)] == [(3, "text"), (4, "integer")]

        await (await pages.form("/files/tables/june", "/june")).send(do="reset")
        assert (await uploads.list_for(pages.user))[0].tables == [other]


async def test_the_model_corrects_a_table_that_an_earlier_release_stored_and_the_others_keep_their_names(runtime):
    stored = await upload(runtime, "two.csv", b"who,n\nAnn,1\nBo,5\n\nitem,stock\nLock,4\nBolt,70\n")

    def forget_previews(session):
        for name in ("two", "two_2"):
            session.delete(session.get(UploadPreviewRow, (stored.id, name)))

    await runtime.db.run(forget_previews)
    step = await use(runtime, "uploads", "correct_table", table="two_2", leave_out_rows=[7])

    assert (json.loads(step.result)["rows"], json.loads(step.result)["range"]) == (1, "A5:B7")
    admin = await runtime.accounts.first_admin()
    tables = [Table(**table) for table in (await runtime.service(Uploads).list_for(admin))[0].tables]
    assert [(table.name, table.columns[0], table.rows) for table in tables] == [("two", "who", 2), ("two_2", "item", 1)]
    with pytest.raises(NotFound):
        await runtime.service(Corrections).show(admin, "three")


async def test_correcting_a_table_keeps_the_correction_of_the_one_beside_it(runtime):
    await upload(runtime, "two.csv", b"who,n,,item,m\nAnn,1,,x,5\nBo,4,,y,60\n,,,z,8\n")
    corrections, admin = runtime.service(Corrections), await runtime.accounts.first_admin()
    await corrections.correct(admin, "two_2", Changes(types={"m": "text"}))
    shown = await corrections.correct(admin, "two", Changes(leave_out=[2]))

    assert [(table["rows"], table["types"][1]) for table in shown.upload.tables] == [(1, "integer"), (3, "text")]
