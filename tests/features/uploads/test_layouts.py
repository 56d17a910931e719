"""Each table on a sheet is found, with all rows of its header, and a doubt on cells stays with their column."""

from datetime import timedelta
from pathlib import Path

import duckdb
import pytest

from glassdesk.core.uploads import Contents
from glassdesk.features.uploads.jobs import reading
from tests.support.samples import workbook


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()


def read(content, name="a.xlsx"):
    Path("upload").write_bytes(content)
    return Contents(**reading.run(name, {})).tables


def rows(place=0):
    return duckdb.read_parquet(f"out/{place}").fetchall()


def sheet(lines, merged="", then=lambda page, book: None):
    """Slashes part its lines, and commas its cells."""

    def fill(book):
        page = book.add_worksheet()
        for cells in merged.split():
            page.merge_range(cells, "")
        for row, line in enumerate(lines.split("/")):
            page.write_row(row, 0, [int(cell) if cell.isdecimal() else cell for cell in line.split(",")])
        then(page, book)

    return workbook(fill)


def both(lines, merged=""):
    """Reads it as a workbook, and then as the CSV that a spreadsheet would save."""
    yield read(sheet(lines, merged))
    width = max(line.count(",") for line in lines.split("/"))
    yield read("\n".join(line + "," * (width - line.count(",")) for line in lines.split("/")).encode(), "a.csv")


@pytest.mark.parametrize(
    ("header", "merged", "names"),
    [
        ("who,Plan,,Real,/,n,sum,n,sum", "A1:A2 B1:C1 D1:E1", "who plan_n plan_sum real_n real_sum"),
        ("Sales/,Plan,,Real,/who,n,sum,n,sum", "A1:E1 B2:C2 D2:E2", "who plan_n plan_sum real_n real_sum"),
        (",2023,,2024,/who,Q1,Q2,Q1,Q2", "B1:C1 D1:E1", "who _2023_q1 _2023_q2 _2024_q1 _2024_q2"),
        ("who,In,,Out,/,2023,2024,2023,2024", "B1:C1 D1:E1", "who in_2023 in_2024 out_2023 out_2024"),
        ("who,age,size,Sales,/,,,Q1,Q2", "A1:A2 B1:B2 C1:C2 D1:E1", "who age size sales_q1 sales_q2"),
        (",EU,,,US/,A,,B,A/who,n,m,n,n", "B1:D1 B2:C2", "who eu_a_n eu_a_m eu_b_n us_a_n"),
        ("Sales of May/who,a,b,c,d", "A1:C1", "who a b c d"),
    ],
)
def test_a_header_of_several_rows_gives_each_column_its_whole_name(header, merged, names):
    for (table,) in both(header + "/Ann,1,20,3,40/Bo,5,60,7,80", merged):
        assert (table.columns, table.rows, table.doubts) == (names.split(), 2, [])


def test_a_first_record_with_gaps_is_no_part_of_the_header():
    for (table,) in both("name,team,,bonus/,Sales,x,/Bo,Ops,1,2/Al,IT,5,500"):
        assert table.rows == 3


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        ("who,n,,item,m/Ann,1,,x,5/Bo,4,,y,6/Total,5,,z,70/,,,w,8", {"who n": 2, "item m": 4}),
        ("May,,,June/who,n,,who,m/Ann,1,,Cy,5/Bo,4,,Di,6", {"who n": 2, "who m": 2}),
        ("who,n/Ann,1,,item,m/Bo,4,,x,5/Cy,9,,y,7", {"who n": 3, "item m": 2}),
        ("a,b,,c,d,,e,f/x,1,,x,2,,x,3/y,5,,y,7/z,9", {"a b": 3, "c d": 2, "e f": 1}),
        ("a,b,,c,d/x,1,,x,2/y,5//e,f,g,h/x,1,2,3", {"a b": 2, "c d": 1, "e f g h": 1}),
        # An empty column may also just space one table out.
        ("who,n,,a,b/Ann,1,,2,3/Bo,4,,,", {"who n a b": 2}),
        ("who,n,,city,m/Ann,1,,Rome,3/Bo,4,,Oslo,9", {"who n city m": 2}),
    ],
)
def test_tables_side_by_side_are_told_apart(lines, found):
    for tables in both(lines):
        assert {" ".join(table.columns): table.rows for table in tables} == found


def define(page, cells, names):
    page.add_table(cells, {"columns": [{"header": name} for name in names.split()]})


def test_defined_tables_need_no_gap_and_figures_outside_them_are_a_doubt():
    def as_tables(page, _book):
        define(page, "A1:B3", "who n")
        define(page, "C1:D2", "item m")

    left, right = read(sheet("who,n,item,m/Ann,1,x,5/Bo,4//Cy,9", then=as_tables))
    assert (rows(0), rows(1)) == ([("Ann", 1), ("Bo", 4)], [("x", 5)])
    assert (left.doubts[0].text.endswith("not counted: row 5."), right.columns) == (True, ["item", "m"])


def test_what_was_typed_next_to_a_defined_table_belongs_to_it():
    (table,) = read(sheet("who,n,more/Ann,1,2/Bo,4,7", then=lambda page, _book: define(page, "A1:B2", "who n")))
    assert (rows(), table.notes) == ([("Ann", 1, 2), ("Bo", 4, 7)], [])


@pytest.mark.parametrize("title", ["Sales report, November 2025", "Acme, Inc.", "Sales by region, item, and month"])
@pytest.mark.parametrize("table", ["\nwho,n\nAnn,1\nBo,5", "\n\nwho,team,n\nAnn,a,1\nBo,b,5"])
def test_a_title_with_a_comma_is_no_header(title, table):
    (found,) = read((title + table).encode(), "a.csv")
    assert (found.columns[0], found.rows, found.doubts) == ("who", 2, [])


def test_a_first_line_that_may_be_a_title_or_a_header_is_a_doubt():
    (table,) = read(b"name, city\nAnn,Rome\nBo,Oslo", "a.csv")
    assert (table.columns, "may be a title" in table.doubts[0].text) == (["name", "city"], True)


def test_raised_struck_and_failed_cells_are_doubts_on_their_own_columns():
    def mark(page, book):
        page.write_rich_string("B2", "1,200", book.add_format({"font_script": 1}), "1")
        page.write_rich_string("C2", book.add_format({"font_strikeout": True}), "10", "15")
        page.write_formula("D2", "=1/0", None, "#DIV/0!")
        page.write("E2", 3, book.add_format({"font_strikeout": True}))

    (table,) = read(sheet("who,a,b,c,d,e/Ann,1,1,1,1,1/Bo,2.5,4,4,4,4", then=mark))
    assert rows()[0] == ("Ann", 1200, 15, None, 3, 1)
    assert sorted(doubt.column for doubt in table.doubts) == ["a", "b", "c", "d"]


def test_durations_can_be_added_up_and_times_of_day_cannot():
    def as_elapsed(page, book):
        page.write_column("D2", [timedelta(hours=1.5), timedelta(hours=2)], book.add_format({"num_format": "[h]:mm"}))

    (table,) = read(sheet("who,start,worked,trip/Ann,08:30,7:30/Bo,09:00,8:15", then=as_elapsed))
    assert (table.columns[4:], [row[4:] for row in rows()]) == (["worked_hours", "trip_hours"], [(7.5, 1.5), (8.25, 2)])


def test_a_sign_off_ends_a_table_but_a_record_with_words_for_a_figure_stays():
    assert read(sheet("who,team,n/Ann,a,5/Bo,b,7/Checked by,Kim,on Friday"))[0].rows == 2
    assert read(sheet("who,team,n/Ann,a,5/Bo,b,7/Cy,b,on leave"))[0].rows == 3
