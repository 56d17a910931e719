"""A PDF gives its text page by page, its tables as SQL tables, and a note on what could not be read."""

import socket
from pathlib import Path

import pytest
import typst
from PIL import Image

from glassdesk.core.errors import Invalid
from glassdesk.features.uploads.jobs import reading
from glassdesk.features.uploads.jobs.documents.pdf import ocr
from tests.support.documents import doubts, read, rows
from tests.support.samples import TERMS, contract, picture

STATEMENT = "[Payee], [Paid out], [Paid in], [Acme], [120.50], [], [Bolt], [], [300.25]"
PAID = [("Acme", 120.5, None), ("Bolt", None, 300.25)]
LINES = {
    "all": "stroke: 1pt",
    "inner": "stroke: (x, y) => (left: if x > 0 {1pt}, top: if y > 0 {1pt})",
    "across": "stroke: (y: 1pt, x: none)",
    "none": "stroke: none",
}


def typeset(source, **options):
    Path("a.typ").write_text(source)
    return typst.compile("a.typ", ignore_system_fonts=True, **options)


def read_typeset(source):
    return read(typeset(source), "a.pdf")


def by_hand(catalog="", page="", *others, trailer=""):
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]{page}>>",
        *others,
    ]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R{trailer}>>"


def written(*placed):
    text = " ".join(f"BT /F 10 Tf {x} {y} Td ({words}) Tj ET" for x, y, words in placed)
    return f"<</Length {len(text)}>> stream\n{text}\nendstream"


WITH_TEXT = "/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"


def test_a_pdf_keeps_its_pages():
    contents = read(contract(1), "contract.pdf")
    assert (len(contents.pages), TERMS[17] in contents.pages[16]) == (40, True)
    assert (contents.tables, contents.notes) == ([], [])


@pytest.mark.parametrize("lines", LINES)
def test_an_empty_cell_keeps_the_others_in_their_columns(lines):
    contents = read_typeset(f"Our account #table(columns: 3, inset: 7pt, {LINES[lines]}, {STATEMENT}) The end")
    (table,) = contents.tables

    assert (table.columns, rows()) == (["payee", "paid_out", "paid_in"], PAID)
    assert contents.pages[0].splitlines()[-2:] == ["Bolt |  | 300.25", "The end"]
    assert ("only by their places" in doubts(table)) == (lines in ("across", "none"))


def test_a_table_that_is_turned_on_its_page_is_read():
    read_typeset(f"#rotate(-90deg, reflow: true, table(columns: 3, {STATEMENT}))")
    assert rows() == PAID


def test_a_table_that_is_written_column_by_column_is_read_by_rows():
    columns = {20: ["Firm", "Acme", "Bolt"], 120: ["Staff", "150", "37"]}
    placed = [(x, 150 - 15 * row, words) for x, cells in columns.items() for row, words in enumerate(cells)]
    assert read(by_hand("", WITH_TEXT, written(*placed)), "a.pdf").pages == ["Firm | Staff\nAcme | 150\nBolt | 37"]


@pytest.mark.parametrize("lines", ["all", "none"])
@pytest.mark.parametrize("repeat", ["true", "false"])
def test_a_table_over_several_pages_is_one_table(lines, repeat):
    long_name = "A name that is too long for one line"
    cells = "".join(f"[R{n}], [{long_name if n % 7 == 3 else 'Acme'}], [{n + 100}]," for n in range(40))
    (table,) = read_typeset(
        '#set page(height: 12cm, margin: (y: 1cm), numbering: "1 of 1", header: [Bank #h(1fr) May])\n'
        f"#table(columns: (2cm, 5cm, 3cm), {LINES[lines]},"
        f"table.header(repeat: {repeat}, [Ref], [Payee], [Amount]), {cells})"
    ).tables

    assert [row[-1] for row in rows()] == list(range(100, 140))
    assert rows()[3] == ("R3", long_name, 103)
    assert ("may be several" in doubts(table)) == ((lines, repeat) == ("none", "false"))


def test_tables_on_pages_that_have_room_left_stay_apart():
    table = f"#table(columns: 3, {STATEMENT})"
    assert [each.name for each in read_typeset(f"{table} #pagebreak() {table}").tables] == ["page 1", "page 2"]


def test_a_statement_with_lines_only_between_its_columns_is_read_by_rows():
    strokes = "stroke: (x, y) => (x: 1pt, top: if y < 2 {1pt}, bottom: if y == 2 {1pt})"
    read_typeset(f"#table(columns: 2, {strokes}, [Payee], [Fee], [Acme], [120], [Bolt], [300])")
    assert rows() == [("Acme", 120), ("Bolt", 300)]


def test_text_in_columns_and_lists_are_no_tables():
    contents = read_typeset("#columns(2)[#lorem(60) #colbreak() #lorem(60)]\n+ One\n+ Two\n+ Three\n+ Four")
    assert (contents.tables, " | " in contents.pages[0]) == ([], False)


@pytest.mark.parametrize("mark", ["#super[1]", "#super(typographic: false)[1]", "#footnote[Plus tax]"])
def test_a_footnote_mark_never_becomes_a_digit(mark):
    contents = read_typeset(f"#table(columns: 2, [Item], [Fee], [Lock], [500{mark}], [Key], [20]) Or 600#super[2].")

    assert rows() == [("Lock", 500), ("Key", 20)]
    assert ("500¹" in contents.pages[0], "600²" in contents.pages[0]) == (True, True)
    assert "without its raised mark in row 2" in doubts(contents.tables[0])


def test_only_a_line_through_a_figure_strikes_it_out():
    (page,) = read_typeset("Discount #strike[10]15%, #underline[20] or CO#sub[2] 30").pages
    assert page == "Discount [struck out: 10]15%, 20 or CO2 30"


@pytest.mark.parametrize(("catalog", "tick"), [("/AcroForm<</Fields[5 0 R 6 0 R]>>", "☒"), ("", "Yes")])
def test_what_is_filled_in_a_form_stands_beside_its_label(catalog, tick):
    labels = written((20, 150, "Amount:"), (20, 110, "Paid:"))
    amount = "<</Type/Annot/Subtype/Widget/FT/Tx/T(sum)/V(482.10)/Rect[62 145 160 162]/F 4>>"
    paid = "<</Type/Annot/Subtype/Widget/FT/Btn/T(paid)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>/Rect[50 108 60 118]>>"
    comment = "<</Type/Annot/Subtype/Text/T(Kim)/Contents(Agreed)/Rect[0 0 9 9]>>"
    form = by_hand(catalog, f"{WITH_TEXT}/Annots[5 0 R 6 0 R 7 0 R]", labels, amount, paid, comment)

    assert read(form, "claim.pdf").pages == [f"Amount: 482.10\nPaid: {tick}\n[Comment by Kim: Agreed]"]


def mixed_file(turn=0):
    small = "#set page(width: 8cm, height: 4cm, margin: 5mm)\n"
    Path("scan.png").write_bytes(typeset(f"{small}#table(columns: 3, inset: 8pt, {STATEMENT})", format="png", ppi=200))
    Image.open("scan.png").rotate(turn, expand=True, fillcolor="white").save("scan.png")
    return typeset(f'{small}A page of real text. #page(background: image("scan.png"))[#v(1fr) #text(5pt)[Our app]]')


@pytest.mark.slow
def test_a_scan_among_other_pages_is_read_by_ocr_and_marked(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_arguments: pytest.fail("OCR must fetch nothing"))
    contents = read(mixed_file(turn=182), "a.pdf")

    assert contents.pages[0] == "A page of real text."
    assert contents.pages[1].startswith("[Read by OCR")
    assert contents.notes == ["Read by OCR, so letters and figures may be wrong: page 2."]
    assert (rows(), "read by OCR" in doubts(contents.tables[0])) == (PAID, True)


@pytest.mark.slow
def test_a_picture_is_read_as_a_scan_where_pages_are_wanted():
    Path("document").write_bytes(typeset("#set page(width: 8cm, height: 3cm)\nLunch is repaid.", format="png", ppi=200))
    assert reading.read_pages(Path("document"), "rule.png").pages[0].endswith("wrong.]\nLunch is repaid.")


def test_without_ocr_a_scan_is_named_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    named, command = read(mixed_file(), "a.pdf").notes

    assert (named.endswith("could not be read: 2."), command.endswith(ocr.INSTALL_COMMAND)) == (True, True)
    assert ocr.INSTALL_COMMAND.split()[-1] in (Path(reading.__file__).parents[4] / "pyproject.toml").read_text()
    with pytest.raises(Invalid, match=r"only pictures.*pip install"):
        read(picture("PDF"), "scan.pdf")


def test_scans_that_there_is_no_time_for_are_named():
    Path("a.pdf").write_bytes(mixed_file())
    named, advice = reading.read_pages(Path("a.pdf"), "a.pdf", seconds=0).notes
    assert (named.endswith("could not be read: 2."), "no time" in advice) == (True, True)


def test_a_password_or_damage_is_named():
    lock = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"
    with pytest.raises(Invalid, match="password"):
        read(by_hand(trailer=lock), "a.pdf")
    with pytest.raises(Invalid, match="damaged"):
        read(typeset("Text")[:500], "a.pdf")
