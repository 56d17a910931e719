"""Each table on a sheet is found, with all rows of its header, and a doubt on cells stays with their column."""

import io
import re
import zipfile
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


def formatted(*codes):
    """Makes a sheet whose column n has a figure in each of these formats."""

    def write(page, book):
        page.write(1, 0, "Ann", book.add_format({"num_format": codes[0]}))
        for row, code in enumerate(codes, 1):
            page.write(row, 1, 1000 * row + 7, book.add_format({"num_format": code}))

    return sheet("who,n/Ann/Bo", then=write)


@pytest.mark.parametrize("codes", [('0" kg"', r"0\ \t"), ('""0.00" Dr"', '""0.00" Cr"')])
def test_figures_whose_formats_show_different_units_are_not_added_up(codes):
    (table,) = read(formatted(*codes))
    assert (table.types[1], "its units differ" in table.doubts[0].text) == ("text", True)
    assert read(formatted(codes[0], codes[0]))[0].types[1] == "integer"


def test_what_a_title_a_row_of_units_or_a_format_says_of_the_figures_is_told():
    for (table,) in both("Sales in thousands/who,n/,(kg)/Ann,1/Bo,5"):
        assert {'Its title is "Sales in thousands".', 'n: its unit is "(kg)".'} <= set(table.notes)
    assert read(formatted("#,##0,", '0.0,,"m"'))[0].notes == [
        "n: the sheet shows it in thousands or millions, but here it is in full."
    ]
    assert read(formatted("#,##0", "#,##0.00"))[0].notes == []


def test_the_comments_on_cells_are_quoted_or_named():
    def comment(page, _book):
        for row in range(5):
            page.write_comment(row, 1, f"Remark\n{row}")

    notes = read(sheet("who,n/Ann,1/Bo,50/Cy,7/Di,300", then=comment))[0].notes
    assert notes[2:] == ['n: row 3 has the comment "Remark 2".', "n: further comments were not read: row 4, 5."]


def test_sums_by_a_condition_are_left_out_also_where_the_formula_was_filled_down():
    def add_sums(page, _book):
        page.write_formula("C7", "=SUMIF(A$2:A$5,A7,C$2:C$5)", None, 440)
        page.write_formula("C8", "=SUMIFS(C$2:C$5,A$2:A$5,A8)", None, 252)

    content = sheet("area,who,n/N,Ann,110/S,Bo,205/N,Cy,330/S,Di,47//N/S", then=add_sums)
    filled_down = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(filled_down, "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"<f>SUMIF(", b'<f t="shared" ref="C7:C8" si="0">SUMIF(')
            new.writestr(name, re.sub(b"<f>SUMIFS.*?</f>", b'<f t="shared" si="0"/>', part))
    for each in (content, filled_down.getvalue()):
        assert (read(each)[0].doubts, sum(row[2] for row in rows())) == ([], 692)


def test_a_name_on_a_row_of_its_own_goes_to_the_rows_that_its_total_sums():
    for (table,) in both(",item,n/Alpha/,x,200/,y,150/Total for Alpha,,350/Beta/,z,17/Total for Beta,,17/Total,,367"):
        assert (rows(), table.doubts) == ([("Alpha", "x", 200), ("Alpha", "y", 150), ("Beta", "z", 17)], [])


def test_a_balance_among_the_payments_is_a_doubt_on_their_column_alone():
    lines = "date,text,amount,balance/,Opening balance,,100/2026-11-03,Rent,30,130/2026-11-15,Pay,4,134"
    for (table,) in both(lines):
        assert table.doubts == []
    for (table,) in both(lines + "/2026-11-30,Closing balance,134,134"):
        assert [(each.column, "row 5 is counted" in each.text) for each in table.doubts] == [("amount", True)]


def test_a_header_that_only_repeats_its_merged_names_is_joined():
    (table,) = read(b"Item,Price,,Qty\nItem,Net,Gross,Qty\nDesk,10,12,2\nLamp,50,60,1", "a.csv")
    assert table.columns == ["item", "price_net", "price_gross", "qty"]


def test_ids_that_an_export_writes_as_formulas_keep_just_their_digits():
    read(b'id,zip,n\n="007","=""02134""",1\n="012","=""10001""",5', "a.csv")
    assert rows() == [("007", "02134", 1), ("012", "10001", 5)]


def test_a_text_file_that_a_spreadsheet_saved_is_a_table_and_other_text_is_none():
    read("who\tn\r\nAnn\t1\r\nBo\t5\r\n".encode("utf-16"), "a.txt")
    assert rows() == [("Ann", 1), ("Bo", 5)]
    assert read(b"\tDear Ann,\n\tthank you.\nTo:\tBo\n", "a.txt") == []
    assert read(b'1.\t"Staff" are those\n2.\t"Pay" is that\n', "a.txt") == []


def test_a_title_with_a_comma_and_a_month_stands_above_a_table_of_text_alone():
    (table,) = read(b"Staff list, November\nName,City\nAnn,Rome\nBo,Oslo", "a.csv")
    assert (table.columns, "read as a title" in table.doubts[0].text) == (["name", "city"], True)
