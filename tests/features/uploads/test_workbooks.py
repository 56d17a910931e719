"""What a workbook says beyond its values: formulas, outlines, hidden rows and formats."""

import io
import struct
import zipfile
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from python_calamine import CalamineWorkbook

from glassdesk.core.rows import write_rows
from glassdesk.core.uploads import Contents
from glassdesk.features.reports.jobs import sheet as export
from glassdesk.features.uploads.jobs import reading
from glassdesk.features.uploads.jobs.formats import workbooks
from tests.support.samples import workbook, zipped


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()


def read(content, name="a.xlsx"):
    """Gives the first table's rows, its notes and its doubts."""
    Path("upload").write_bytes(content)
    table = Contents(**reading.run(name, {})).tables[0]
    return duckdb.read_parquet("out/0").fetchall(), table.notes, [doubt.text for doubt in table.doubts]


def sheet(*lines, then=lambda page, book: None):
    """A pair is a formula and its saved value."""

    def fill(book):
        page = book.add_worksheet()
        for row, line in enumerate(lines):
            for column, value in enumerate(line):
                if isinstance(value, tuple):
                    page.write_formula(row, column, value[0], None, value[1])
                else:
                    page.write(row, column, value)
        then(page, book)

    return workbook(fill)


HEAD = [["who", "qty", "n"], ["A", 1, 100], ["B", 4, 200]]


@pytest.mark.parametrize("formula", ["=SUM(C2:C3)", "=SUBTOTAL(9,$C$2:$C$3)", "=SUBTOTAL(109,C2:C3)", "=SUM(C2,C3)"])
def test_a_formula_that_sums_other_rows_is_proof_whatever_its_label(formula):
    rows, notes, doubts = read(sheet(*HEAD, ["North", None, (formula, 200)], ["C", 2, 50]))
    assert ([row[0] for row in rows], doubts) == (["A", "B", "C"], [])
    assert notes == ["Left out, as formulas that sum other rows: row 4.", 'who: left out "North" in row 4.']


@pytest.mark.parametrize("growth", [None, 0.0777])
def test_subtotal_formulas_leave_whatever_stands_beside_them_and_name_their_groups(growth):
    content = sheet(
        ["Region", "Branch", "Revenue", "Growth"],
        ["North", "Kiel", 1200, 0.01],
        [None, "Hamburg", 8000, 0.02],
        ["North Total", None, ("=SUBTOTAL(9,C2:C3)", 9200), growth],
        ["South", "Ulm", 40, 0.03],
        [None, "Passau", 5, 0.04],
        ["South Total", None, ("=SUBTOTAL(9,C5:C6)", 45), growth],
        ["Grand Total", None, ("=SUBTOTAL(9,C2:C7)", 9245), growth],
    )
    rows, notes, doubts = read(content)

    assert [(row[0], row[2]) for row in rows] == [("North", 1200), ("North", 8000), ("South", 40), ("South", 5)]
    assert (notes[-1].startswith("region: empty in row 3, 6, which got the name"), doubts) == (True, [])


@pytest.mark.parametrize(
    ("label", "inner", "outer", "total"),
    [
        ("Employer match", "=SUM(C2:C3)", "=SUM(C2:C5)", 640),
        ("Employer match", "=SUM(C2:C3)", "=SUBTOTAL(9,C2:C5)", 640),
        ("North", "=SUBTOTAL(9,C2:C3)", "=SUBTOTAL(9,C2:C5)", 340),
        ("North", "=SUM(C2:C3)", "=SUM(C4:C5)", 340),
        ("Subtotal", "=SUM(C2:C3)", "=SUM(C2:C5)", 340),
    ],
)
def test_a_named_sum_that_the_sheet_counts_as_data_stays_in_doubt(label, inner, outer, total):
    rows, _notes, doubts = read(
        sheet(*HEAD, [label, None, (inner, 300)], ["C", 2, 40], ["Total", None, (outer, total)])
    )
    assert (sum(row[2] for row in rows), "row 4" in "".join(doubts)) == (total, total == 640)


@pytest.mark.parametrize(("label", "stays"), [("Gear 2", True), ("B Total", False)])
def test_a_sum_of_one_cell_is_a_total_only_if_it_says_so(label, stays):
    rows, _notes, doubts = read(sheet(*HEAD, [label, None, ("=SUM(C3)", 200)], ["C", 2, 40]))
    assert (len(rows), "row 4" in "".join(doubts)) == (3 + stays, stays)


@pytest.mark.parametrize("more", [[], [["D", 9]]])
def test_a_record_stays_beside_the_total_of_another_table(more):
    content = sheet(
        ["who", "n", None, "cost", "amount"],
        ["A", 1, None, "Rent", 100],
        ["B", 4, None, "Power", 20],
        ["C", 2, None, "Ours", ("=SUM(E2:E3)", 120)],
        *more,
    )
    rows, _notes, doubts = read(content)
    # Tables of the same length may be one table, so the row is then in doubt.
    assert ([row[0] for row in rows[:3]], "row 4" in "".join(doubts)) == (["A", "B", "C"], not more)


@pytest.mark.parametrize(
    "line",
    [
        ["Tax", None, ("=SUM(C2:C3)*0.2", 60)],
        ["Across", 7, ("=SUM(A4:B4)", 7)],
        ["Elsewhere", None, ("=SUM(Other!C2:C3)", 9)],
        ["Far below", None, ("=SUM(C50:C60)", 9)],
        ["With its own quantity", 9, ("=C2+C3", 300)],
    ],
    ids=lambda line: line[0],
)
def test_any_other_formula_is_data(line):
    assert len(read(sheet(*HEAD, line, ["C", 2, 50]))[0]) == 4


def test_a_row_that_a_formula_sums_is_data_though_it_adds_up():
    rows, _notes, doubts = read(sheet(*HEAD, ["Total Energies", 5, 300], ["Ours", None, ("=SUM(C2:C4)", 600)]))
    assert (sum(row[2] for row in rows), doubts) == (600, [])


def test_the_total_row_of_a_formatted_table_is_left_out():
    def as_table(page, _book):
        columns = [{"header": "who", "total_string": "Ours"}, {"header": "qty"}]
        columns.append({"header": "n", "total_function": "max", "total_value": 200})
        page.add_table("A1:C4", {"total_row": True, "columns": columns})

    assert read(sheet(*HEAD, then=as_table))[0] == [("A", 1, 100), ("B", 4, 200)]


@pytest.mark.parametrize(("figure", "count"), [(300, 3), (999, 4)])
def test_an_outline_marks_a_subtotal_but_rows_may_also_be_just_folded(figure, count):
    def group(page, _book):
        for row in (1, 2):
            page.set_row(row, None, None, {"level": 1})

    rows, _notes, doubts = read(sheet(*HEAD, ["North", 5, figure], ["C", 2, 50], then=group))
    assert (len(rows), "row 4" in "".join(doubts)) == (count, count == 4)


def test_hidden_rows_count_and_can_be_left_out():
    rows, _notes, (doubt,) = read(sheet(*HEAD, then=lambda page, _book: page.set_row(2, None, None, {"hidden": True})))
    assert rows == [("A", 1, 100, False), ("B", 4, 200, True)]
    assert ("row 3" in doubt, "is_hidden" in doubt) == (True, True)


def test_formulas_that_were_never_calculated_are_a_doubt():
    assert "never calculated" in read(sheet(["a", "n"], [2, ("=A2*2", 0)]))[2][0]
    assert read(sheet(["a", "n"], [2, ("=A2*2", 4)], [0, ("=A3*2", 0)]))[2] == []


@pytest.mark.parametrize(
    ("formats", "values", "shown"),
    [
        (["00000"] * 2, [501, 90210], ["00501", "90210"]),
        (["000\\-0000"] * 2, [600001, 12345678], ["060-0001", "1234-5678"]),
        (['"A0-"000'] * 2, [7, 42], ["A0-007", "A0-042"]),
        (["$0.00", "[$€-407] 0.00"], [100, 200], ["100 $", "200 €"]),
        (["$0.00", "$#,##0"], [100, 200], [100, 200]),
        (["0"] * 2, [4000123412341230, 1], ["4000123412341230", "1"]),
        (["[h]:mm"] * 2, [timedelta(hours=37.5), timedelta(hours=2)], ["37:30:00", "02:00:00"]),
    ],
)
def test_what_only_a_format_says_is_kept(formats, values, shown):
    def fill(book):
        page = book.add_worksheet()
        page.write("C2", "value")
        for row, (code, value) in enumerate(zip(formats, values, strict=True), 2):
            page.write(row, 2, value, book.add_format({"num_format": code}))

    assert [row[0] for row in read(workbook(fill))[0]] == shown


def test_a_workbook_that_was_zipped_carelessly_is_read():
    content = bytearray(sheet(*HEAD))
    for entry in zipfile.ZipFile(io.BytesIO(content)).infolist():
        content[entry.header_offset + 10] ^= 1  # its time, which then differs from that in the index

    assert len(read(bytes(content))[0]) == 2


def test_an_ods_file_gives_its_formulas_and_zeros():
    def words(text):
        return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'

    def number(shown, more=""):
        value = f'office:value-type="float" office:value="{int(shown)}"'
        return f"<table:table-cell {value} {more}><text:p>{shown}</text:p></table:table-cell>"

    lines = [
        words("zip") + words("n"),
        number("00501") + number("10"),
        number("02134") + number("20"),
        number("7") + number("31", 'table:formula="of:=SUM([.B2:.B3])"'),
    ]
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    table = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    body = f'<office:body><office:spreadsheet><table:table table:name="a">{table}</table:table></office:spreadsheet>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}>{body}</office:body></office:document-content>",
    }

    assert read(zipped(**parts), "a.ods")[0] == [("00501", 10), ("02134", 20)]


@pytest.mark.parametrize(("code", "doubts"), [(b"00000", 1), (b"0.000", 0)])
def test_an_xls_file_with_a_format_that_pads_is_a_doubt(code, doubts):
    Path("book").write_bytes(struct.pack("<HHHHB", 0x041E, 5 + len(code), 164, len(code), 0) + code)
    assert len(workbooks.structure_of_xls(Path("book")).notes.doubts) == doubts


def test_a_download_keeps_the_digits_that_no_number_of_excel_holds():
    Path("rows").write_bytes(write_rows([("n", "number")], [[Decimal("1234567890123456.78")], [Decimal("2.50")]]))
    export.run("xlsx")
    book = CalamineWorkbook.from_filelike(io.BytesIO(Path("out/file").read_bytes()))
    # The whole column is text, or Excel's SUM would add up some of its rows and look right.
    assert book.get_sheet_by_index(0).to_python() == [["n"], ["1234567890123456.78"], ["2.50"]]
