"""A file as people save it gives what a clean one gives, or says what is in doubt."""

import json
import re
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.uploads import Contents
from glassdesk.features.uploads.jobs import kinds, reading
from tests.support.samples import SALES, picture, workbook, zipped

pytestmark = pytest.mark.slow

HEADER, *LINES = SALES.splitlines()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()


def read(content, name="sales.csv", **spelling):
    Path("upload").write_bytes(content.encode() if isinstance(content, str) else content)
    return Contents(**reading.run(name, spelling))


def rows(place=0):
    return duckdb.connect().read_parquet(f"out/{place}").fetchall()


def column(*values, name="value", delimiter=";", **spelling):
    """Its values as they were read, and the notes."""
    text = "\n".join([f"who{delimiter}{name}", *(f'row{n}{delimiter}"{each}"' for n, each in enumerate(values))])
    notes = read(text, **spelling).tables[0].notes
    return [value for _who, value in rows()], " ".join(notes)


def sheet(*lines, merged=()):
    def fill(book):
        page = book.add_worksheet()
        for cells in merged:
            page.merge_range(cells, "")
        for place, line in enumerate(lines):
            page.write_row(place, 0, line)

    return workbook(fill)


def respelt(pattern, by, text=SALES):
    return re.sub(pattern, by, text)


SEMICOLONS = SALES.replace(",", ";")
SAME = {
    "semicolons": SEMICOLONS,
    "tabs": SALES.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": respelt(r"(\d)(\d{3}),", r"\1.\2,", SEMICOLONS.replace(".", ",")),
    "thousands spaces": respelt(r"(\d)(\d{3}),", "\\1\u00a0\\2,", SEMICOLONS.replace(".", ",")),
    "thousands commas": respelt(r"(\d+)(\d{3}\.\d\d)", r'"\1,\2"'),
    "currency": respelt(r"(\d+\.\d\d)", r"$\1"),
    "brackets": respelt(r",-([\d.]+)", r",(\1)"),
    "a BOM and CRLF": "\ufeff" + SALES.replace("\n", "\r\n"),
    "old Mac lines": SALES.replace("\n", "\r"),
    "a title": "Sales, November 2026\n\n" + SALES,
    "facts on the export": "Exported:,2026-12-01\nBy:,ana\n\n" + SALES,
    "a total in other words": SALES + "Total sales in November,,,,18,30187.00\n",
    "a total with no label": SALES + ",,,,18,30187.00\n",
    "a total above the data": "\n".join([HEADER, "All orders,,,,18,30187.00", *LINES]),
    "German month names": respelt(r"(\d{4})-11-0?(\d+)", r"\2. November \1"),
    "groups over the header": "Order,,,Item,,\n" + SALES,
    "units": "\n".join([HEADER, ",,,,pcs,USD", *LINES]),
    "empty rows": "\n".join([HEADER, LINES[0], "", ",,,,,", "  ", *LINES[1:], ",,,,,"]),
    "a total and a footnote": SALES + "Total,,,,18,30187.00\n\nSource: the shop's own records\n",
    "a repeated header": "\n".join([HEADER, *LINES[:3], HEADER, *LINES[3:]]),
    "blanks after quotes": respelt(r",(\w+ \w+),", ',"\\1" \t,'),
    "a long preamble": "".join(f"Note {n}: some words\n" for n in range(40)) + SALES,
    "a sep line": "sep=;\n" + SEMICOLONS,
    "a trailing separator": SALES.replace("\n", ",\n"),
    "spaces and case": SALES.replace(",", " , ").replace("order_id", "Order ID").replace("North", "NORTH", 1),
    "day first": respelt(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1"),
    "month first": respelt(r"20(\d\d)-(\d\d)-0?(\d+)", r"\2/\3/\1"),
    "month names": respelt(r"(\d{4})-11-0?(\d+)", r"\2 Nov \1"),
    "Japanese dates": respelt(r"(\d{4})-(\d\d)-0?(\d+)", r"\1年\2月\3日"),
    "serial dates": respelt(r"2026-11-(\d\d)", lambda day: str(46326 + int(day[1]))),
    "full-width digits": SALES.replace("3198.00", "３１９８．００"),
}


def test_a_clean_table_gets_its_types():
    (table,) = read(SALES).tables

    assert table.types == ["text", "date", "text", "text", "integer", "number"]
    assert (table.rows, table.notes) == (6, [])
    assert rows()[0] == ("00101", date(2026, 11, 2), "North", "Smart lock", 2, Decimal("3198.00"))


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_table_as_people_save_it_is_the_clean_one(text):
    read(SALES)
    clean = rows()

    assert read(text).tables[0].columns == HEADER.split(",")
    assert rows() == clean


@pytest.mark.parametrize(
    ("encoding", "place"),
    [
        ("gbk", "华东地区"),
        ("big5", "臺北門市"),
        ("cp932", "東京の倉庫"),
        ("cp1252", "München"),
        ("utf-16", "São Paulo"),
    ],
)
def test_the_encoding_does_not_matter(encoding, place):
    notes = read(SALES.replace("North", place).encode(encoding)).notes
    assert (rows()[0][2], bool(notes)) == (place, encoding != "utf-16")


@pytest.mark.parametrize("between", [[[]], [[], ["Returns"]], [["Returns of May"], []]])
def test_a_second_table_on_a_sheet_is_a_table_of_its_own(between):
    first = [["region", "units"], ["North", 12], ["South", 30]]
    second = [["product", "returned"], ["Lock", 4]]
    as_text = "\n".join(",".join(map(str, line)) for line in [*first, *between, *second])
    for content, name in [(sheet(*first, *between, *second), "sales.xlsx"), (as_text, "sales.csv")]:
        upper, lower = read(content, name).tables

        assert (upper.columns, lower.columns) == (first[0], second[0])
        assert (rows(0)[:2], rows(1)) == ([("North", 12), ("South", 30)], [("Lock", 4)])
        assert f"Row {4 + len(between)} seems to head another table" in upper.doubts[0].text


def test_an_empty_row_between_groups_begins_no_table():
    assert read("region,units\nNorth,12\n\nSouth,30\nEast,\n\nWest,\n").tables[0].notes == []


def test_what_is_left_out_is_told():
    notes = read("Sales\n\n" + SALES + "Total,,,,18,30187.00\n").tables[0].notes
    assert [note.rpartition(": ")[2] for note in notes] == ["row 1.", 'Its title is "Sales".', "row 10."]


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (["1.234", "2.500"], '"1.234" in row 2 may have a decimal or a thousands mark'),
        (["01/02/2024", "03/04/2024"], '"01/02/2024" in row 2 may have the day or the month first'),
        (["12.5", "12,5"], "mixes decimal points and commas"),
        (["$12", "€13"], "its units differ"),
        (["12 k", "300"], "its units differ"),
        (["1", "2", "about 3"], '"about 3" in row 4 is not a number'),
        (["2024-02-28", "2024-02-30"], '"2024-02-30" in row 3 is not a date'),
        (["3. maaliskuuta 2024"], '"3. maaliskuuta 2024" in row 2 cannot be read as a date'),
        (["3. März 2024", "31. Februar 2024"], '"31. Februar 2024" in row 3 is not a date'),
        (["13/01/2024", "01/13/2024"], "is not a date like the others"),
    ],
)
def test_a_column_in_doubt_stays_text_and_says_why(values, said):
    kept, notes = column(*values)

    assert kept == values
    assert said in notes


def test_the_user_or_another_column_settles_a_doubt():
    assert column("1.234", "2.500", decimal_mark=",")[0] == [1234, 2500]
    assert column("01/02/2024", day_first=False)[0] == [date(2024, 1, 2)]
    read("a;b\n1.234;0,5\n")
    assert rows() == [(1234, Decimal("0.5"))]


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "12"],
        ["12345678901234567890", "1"],
        ["+4915112345678"],
        ["1.2.10", "1.3.11"],
        ["12E3", "45E6"],
        ["aB3x", "Ab3X"],
    ],
)
def test_ids_stay_as_they_are(ids):
    assert column(*ids)[0] == ids


def test_words_for_nothing_count_as_empty_among_numbers_only():
    assert column("1", "n/a", "#DIV/0!", "NaN") == (
        [1, None, None, None],
        'value: "n/a" in row 3 counts as empty (such cells: 3).',
    )
    assert column("EU", "NA")[0] == ["EU", "NA"]


def test_times_are_kept_and_offsets_become_utc():
    assert column("2024-05-15T10:30:00+02:00", "2024-05-15T10:30:00Z")[0] == [
        datetime.fromisoformat(f"2024-05-15 {hour}:30") for hour in ("08", "10")
    ]
    assert column("5/15/2024 3:05 PM")[0] == [datetime(2024, 5, 15, 15, 5)]  # noqa: DTZ001


@pytest.mark.parametrize(
    ("text", "columns", "count"),
    [
        ("name,city\nAna,Rome\n\nBo,Oslo\n", ["name", "city"], 2),
        ("region,2023,2024\nNorth,5,6\n", ["region", "_2023", "_2024"], 1),
        ("region,2024\nNorth,5\nSouth,6\n", ["region", "_2024"], 2),
        (",a,b\n0,1,2\n", ["column_1", "a", "b"], 1),
        ("North,5\nSouth,6\n", ["column_1", "column_2"], 2),
        ("amount\n1,5\n2,25\n", ["amount"], 2),
        ("A,a,地区\n1,2,x\n", ["a", "a_2", "地区"], 1),
        ("company,sales\nTotal,5\nShell,6\n", ["company", "sales"], 2),
        ("Sales,,2026-11-30\nregion,item,amount\nNorth,a,10\n", ["region", "item", "amount"], 1),
        ("Staff:,May\n\nname,team,city\nAna,IT,Rome\n", ["name", "team", "city"], 1),
        ("name,team,bonus\nKim,Sales,\n\nBo,Ops,\nAl,IT,500\n", ["name", "team", "bonus"], 3),
        ("region,amount\n\nNorth,TBD\nSouth,20\n", ["region", "amount"], 2),
        ("a,b\n", ["a", "b"], 0),
        ("-,\n", ["column_1", "column_2"], 0),
    ],
)
def test_the_header_is_found_and_no_row_is_lost(text, columns, count):
    (table,) = read(text).tables
    assert (table.columns, table.rows) == (columns, count)


@pytest.mark.parametrize(
    ("lines", "amounts"),
    [
        ("r,p,n/North,a,10/North,b,20/North Total,,30/South,a,5/South Total,,5/Grand Total,,35", [10, 20, 5]),
        ("r,p,n/N,a,1/N,b,2/N Total,,3/S,a,5/S Total,,5/EU Total,,8/W,a,7/W,b,9/US Total,,16/All,,24", [1, 2, 5, 7, 9]),
        ("r,p,n/North,a,10/,,10/South,a,5/South,b,6/,,11/,,21", [10, 5, 6]),
        ("r,p,n/North Total,,30/North,a,10/North,b,20/South Total,,11/South,a,5/South,b,6", [10, 20, 5, 6]),
        ("year,r,n/2024,North,10/2024,South,20/2024,Total,30/2025,North,7/2025,Total,7", [10, 20, 7]),
        ("r,n/North,10/South,20/Total sales,30", [10, 20]),
        ("r,n/North,10/Subtotal,10/South,20/Subtotal,20/Total,30", [10, 20]),
        ("r,n/Shell,10/Total Energies,25/BP,5/Total sales,40", [10, 25, 5]),
        ("r,rate,n/North,5%,10/South,7%,20/East,6%,1/Total sales,6%,31", [10, 20, 1]),
        ("r,n/North,$10/South,($4)/Total sales,$6", [10, -4]),
        ("r;p;n/Nord;a;1.010,50/Süd;b;20,00/Gesamtergebnis;;1.030,50", [1010.5, 20]),
        ("r,n/North,10.25/South,20.25/Total sales,30.51", [10.25, 20.25]),
        ("year,n/2023,10/2024,20/,30", [10, 20]),
        ("地区,金额/华东,10/华北,20/销售合计,30", [10, 20]),
    ],
)
def test_totals_and_subtotals_are_left_out(lines, amounts):
    notes = " ".join(read(lines.replace("/", "\n")).tables[0].notes)

    assert [row[-1] for row in rows()] == amounts
    assert ("Left out, as totals" in notes, "add up" in notes, "may be" in notes) == (True, False, False)


@pytest.mark.parametrize(
    ("lines", "is_told"),
    [
        ("r,n/Shell,10/Total Energies,25/BP,5", False),
        ("r,n/a,1/b,2/Total Energies,3/c,4/Total Energies,9/d,1/Total Energies,7/e,2", False),
        ("r,n/a,1/b,2/,3/c,4/,9/d,1/,7/e,2", False),
        ("r,n/Shell,10/Total Energies,10/BP,5", True),
        ("r,units,n/Shell,1,10/BP,2,20/Total Energies,3,45/Eni,1,5", True),
        ("r,n/North,10/South,20/Total sales,31", True),
        ("r,p,n/North,a,10/South,b,20/,,31", True),
    ],
)
def test_a_row_that_only_looks_like_a_total_stays(lines, is_told):
    (table,) = read(lines.replace("/", "\n")).tables
    assert (table.rows, "may be a total" in " ".join(table.notes)) == (lines.count("/"), is_told)


def test_a_total_that_the_rows_do_not_reach_stays_and_is_named():
    (doubt,) = read("r,n\nNorth,10\nSouth,20\nTotal,35\n").tables[0].doubts

    assert len(rows()) == 3
    assert doubt.text.startswith('r: "Total" in row 4 is counted as data, as the other rows do not add up to it.')


def test_thousands_of_subtotals_are_all_found():
    groups = "".join(f"g{n},{n + 1}\ng{n},2\ng{n} Total,{n + 3}\n" for n in range(2500))
    assert read("r,n\n" + groups).tables[0].rows == 5000


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('a,n\n"two\nlines",1\nb,2\n', "a.csv"),
        (sheet(["a", "n"], ["two\nlines", 1], ["b", 2]), "a.xlsx"),
        *(
            (json.dumps([{"a": f"two{end}lines", "n": 1}, {"a": "b", "n": 2}]), "a.json")
            for end in ("\n", "\r", "\r\n")
        ),
    ],
    ids=["CSV", "XLSX", "LF", "CR", "CRLF"],
)
def test_a_cell_may_hold_a_line_break(content, name):
    read(content, name)
    assert [(text.splitlines(), n) for text, n in rows()] == [(["two", "lines"], 1), (["b"], 2)]


@pytest.mark.parametrize(
    ("content", "name", "is_in_doubt"),
    [
        ("r,n\nNord,1.234\n", "a.csv", False),
        ("r\tn\nNord\t1.234\n", "a.tsv", True),
        (sheet("rn", ["Nord", "1.234"]), "a.xlsx", True),
    ],
    ids=["CSV", "TSV", "XLSX"],
)
def test_a_mark_that_is_assumed_is_told_and_can_be_settled(content, name, is_in_doubt):
    (table,) = read(content, name).tables
    (note,) = table.notes
    assert note.endswith('If it is ",", say so.')
    assert ('"1.234" in row 2 was read with "."' in note) != is_in_doubt
    assert (rows(), bool(table.doubts)) == ([("Nord", Decimal("1.234"))], is_in_doubt)
    assert (read(content, name, decimal_mark=",").tables[0].notes, rows()) == ([], [("Nord", 1234)])


@pytest.mark.parametrize(
    ("lines", "total"),
    [
        ('region,sales/North,"1,234"/South,"12,500"/East,950', "14684"),
        ("sku,kg/A,1.250/B,2.375/C,12.125", "15.75"),
        ("sku,kg/A,1.250/B,2/Total,3.250", "3.25"),
        ("sku,weight/A,2.5/B,2.50/C,3.75", "8.75"),
        ('sku,rate,n/A,"0,5",1.250/B,"1,5",2/Total,2,1.252', "1252"),
    ],
)
def test_numbers_in_a_file_parted_by_commas_add_up_without_a_doubt(lines, total):
    (table,) = read(lines.replace("/", "\n")).tables
    assert (sum(row[-1] for row in rows()), table.doubts) == (Decimal(total), [])


def test_a_mark_stays_open_where_the_other_columns_disagree():
    read('a,b,c\n0.5,"0,5",1.234\n')
    assert rows()[0][2] == "1.234"


@pytest.mark.parametrize("amount", [100, "$100"])
def test_a_merged_amount_counts_once_and_a_merged_key_holds_for_each_row(amount):
    lines = [["Order no", "Item", "Shipping"], [1001, "a", amount], [None, "b"], [1002, "c", 50]]
    notes = read(sheet(*lines, merged=["A2:A3", "C2:C3"]), "a.xlsx").tables[0].notes

    assert rows() == [(1001, "a", 100), (1001, "b", None), (1002, "c", 50)]
    assert notes[0] == "shipping: a number merged over rows counts once, and is empty in row 3."


def test_only_the_name_of_a_date_makes_dates_of_whole_numbers():
    for name in ("Sales year to date", "sales_per_day", "day_total", "spent_on", "sold_at", "balance_at_date"):
        assert column(25000, 42000, name=name) == ([25000, 42000], "")
    for name in ("Order date", "date_paid", "created_at", "Day", "Rechnungsdatum", "valid_to_date"):
        assert column(45292, name=name)[0] == [date(2024, 1, 1)]


@pytest.mark.parametrize(
    "title",
    [
        "Report:,Sales\nPeriod:,November\n\n",
        "Report,Sales\nPeriod,November\n\n",
        "Report,Sales\nDate,2026-11-30\n\n",
        "Report:,Sales\n",
        "Sales report,2026-11-30\n",
    ],
)
@pytest.mark.parametrize("table", ["region,amount\nNorth,10\nSouth,20", "region,item,amount\nNorth,a,10\nSouth,b,20"])
def test_titles_of_two_cells_are_not_the_header(title, table):
    (found,) = read(title + table).tables
    assert (",".join(found.columns), found.rows) == (table.split()[0], 2)


def test_ids_that_look_like_decimals_stay_apart_or_are_told():
    assert column("1000.10", "1000.1", name="Account")[0] == ["1000.10", "1000.1"]
    assert column("1.50", "1.5", name="amount_per_account") == ([1.5, 1.5], "")
    values, notes = column("2.50", "2.5", name="weight")
    assert (values, '"2.5" and "2.50" are one number' in notes) == ([2.5, 2.5], True)


def test_an_id_that_a_spreadsheet_cut_short_stays_text():
    kept, notes = column("1.23457E+17", "1.23458E+17", name="order")
    assert (kept, "last digits were lost" in notes) == (["1.23457E+17", "1.23458E+17"], True)


def test_dollars_are_read_as_accounts_write_them():
    assert column(" $1,234 ", " $-   ", "($10)")[0] == [1234, 0, -10]


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (["MB", "MB", "Mb"], "unit"),
        (["US", "US", "us"], "word"),
        (["abcd", "ABCD", "efgh"], "login"),
        (["abcd", "abcd", "ABCD"], "item_code"),
    ],
)
def test_spellings_that_may_differ_in_meaning_stay_apart_and_are_named(values, name):
    kept, notes = column(*values, name=name)
    assert (kept, "were kept apart, but may be the same" in notes) == (values, True)


def test_only_case_spaces_and_width_make_one_spelling():
    assert column("New York", "NEW YORK", "New  York", "New York")[0] == ["New York"] * 4
    assert column("Maße", "Masse", "Masse", "10²", "102")[0] == ["Maße", "Masse", "Masse", "10²", "102"]


def test_months_are_read_in_other_languages():
    spelt = ["3. März 2024", "3. Mrz. 2024", "3 mars 2024", "3 de marzo de 2024", "3 марта 2024", "March 3, 2024"]
    assert column(*spelt) == ([date(2024, 3, 3)] * 6, "")
    assert column("3 Sept 2024", "03-SEP-24")[0] == [date(2024, 9, 3)] * 2


def test_a_workbook_gives_every_sheet():
    def fill(book):
        first, wide, _empty = book.add_worksheet("Q1"), book.add_worksheet("Wide"), book.add_worksheet()
        first.write("B2", "Sales in the first quarter")
        first.write_row("B4", ["Region", "Id", "Day", "Amount"])
        first.merge_range("B5:B6", "North")
        for line, amount in ((4, 1.234), (5, 0.1 + 0.2)):
            first.write_string(line, 2, "007")
            first.write_datetime(line, 3, date(2024, 1, 2), book.add_format({"num_format": "dd/mm/yy"}))
            first.write_number(line, 4, amount)
        wide.write_column("A1", ["n", 1, 2])
        wide.write_blank(2, 16_000, None, book.add_format({"bold": True}))

    tables = read(workbook(fill), "book.XLSX").tables

    assert [(table.name, table.rows) for table in tables] == [("Q1", 2), ("Wide", 2)]
    assert rows() == [("North", "007", date(2024, 1, 2), Decimal(amount)) for amount in ("1.234", "0.3")]


def test_content_counts_for_more_than_a_wrong_extension():
    assert read(SALES, "export.xls").tables[0].rows == 6
    assert read(workbook(lambda book: book.add_worksheet().write_column("A1", ["n", 1])), "a.csv").tables[0].rows == 1


def test_lists_of_objects_in_json_are_tables():
    orders = [{"id": "007", "total": 1.5, "buyer": {"name": "Ana"}, "tags": ["a"]}, {"id": "008", "total": None}]

    assert read(json.dumps({"data": {"orders": orders}}), "a.json").tables[0].columns == [
        "id",
        "total",
        "buyer_name",
        "tags",
    ]
    assert rows() == [("007", Decimal("1.5"), "Ana", '["a"]'), ("008", None, None, None)]
    assert read("\n".join(map(json.dumps, orders)), "a.jsonl").tables[0].rows == 2
    assert read('{"theme": "dark"}', "a.json").pages == ['{"theme": "dark"}']


def test_long_text_is_counted_off_in_pages_and_none_is_lost():
    contents = read(text := "A line of the minutes.\n" * 1000, "minutes.txt")

    assert "\n".join(contents.pages) == text.strip()
    assert "no fixed pages" in contents.notes[0]


@pytest.mark.parametrize(
    ("content", "name", "said"),
    [
        (SALES + "00107,2026-11-30,East,Bolts, large,1,2\n", "a.csv", "Line 8 has 7 cells, and the header 6"),
        (SALES.replace("Server", '"Server'), "a.csv", "Line 3 has a stray quotation mark"),
        ("\n\n", "a.csv", "no cells"),
        ("", "a.csv", "no cells"),
        ("{", "a.json", "not valid JSON"),
        ("Not one", "a.pdf", "not a PDF"),
        ("Not one", "a.docx", "not a DOCX"),
        (zipped(a="b"), "a.xlsx", "not a workbook"),
        (sheet(["n"], [1])[:2000], "a.xlsx", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100), "a.xls", "not a workbook"),
        ('<?xml version="1.0"?>\n<Workbook/>', "a.xls", "web page or XML"),
        (picture()[:60], "a.png", "not a whole"),
        ("MZ", "a.exe", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_cannot_be_read_says_why(content, name, said):
    with pytest.raises(Invalid, match=said):
        read(content, name)


def test_limits_are_refused_before_anything_is_unpacked(monkeypatch):
    monkeypatch.setattr(kinds, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(TooLarge, match="unpacks to more than 1 MB"):
        read(zipped(sheet=" " * (10**6 + 1)), "a.xlsx")
    with pytest.raises(TooLarge, match="1000 columns"):
        read(",".join("a" * 1001))
    with pytest.raises(TooLarge, match="nested"):
        read("[" * 100_000, "a.json")
