"""Word and PowerPoint files give what a reader of their pages sees."""

import io
import re

import docx
import pptx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from glassdesk.core.errors import Invalid
from tests.support.documents import compound_file, doubts, read, rows
from tests.support.samples import picture, zipped

SPACES = docx.oxml.ns.nsdecls("w")


def saved(document):
    document.save(content := io.BytesIO())
    return content.getvalue()


def add_xml(document, inner):
    document.add_paragraph()._p.extend(parse_xml(f"<w:p {SPACES}>{inner}</w:p>"))


def fill(table, *lines):
    for number, line in enumerate(lines):
        for column, text in enumerate(line):
            table.cell(number, column).text = text


def test_word_is_read_in_order_with_nested_tables_and_text_boxes():
    box = "<w:txbxContent><w:p><w:r><w:t>Boxed: 77</w:t></w:r></w:p></w:txbxContent>"
    spaces = f'{docx.oxml.ns.nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    both = f"<mc:Choice Requires='w'><w:drawing>{box}</w:drawing></mc:Choice>"
    both += f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    document = docx.Document()
    document.add_paragraph("First")
    document.add_table(1, 1).cell(0, 0).add_table(1, 2).cell(0, 1).text = "Nested: 42"
    document.add_page_break()
    document.add_paragraph()._p.append(
        parse_xml(f"<w:r {spaces}><mc:AlternateContent>{both}</mc:AlternateContent></w:r>")
    )
    document.add_paragraph("Last")
    document.save(content := io.BytesIO())

    first, second = read(content.getvalue(), "offer.docx").pages

    assert (re.findall(r"\w+", first), re.findall(r"\w+", second)) == (
        ["First", "Nested", "42"],
        ["Boxed", "77", "Last"],
    )


def test_raised_and_struck_out_figures_stay_apart_and_comments_are_read():
    document = docx.Document()
    document.styles.add_style("Mark", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.superscript = True
    paragraph = document.add_paragraph("Fee: 500")
    paragraph.add_run("1", "Mark")
    paragraph.add_run(", discount: ").font.strike = False
    paragraph.add_run("10").font.strike = True
    document.add_comment(paragraph.add_run("15%"), "Agreed?", author="Kim")

    contents = read(saved(document), "offer.docx")

    assert contents.pages == ["Fee: 500¹, discount: [struck out: 10]15%\n[Comment by Kim: Agreed?]"]
    assert contents.notes == []


def test_a_footnote_stands_on_the_page_that_refers_to_it():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Acme"
    paragraph = "<w:p><w:r><w:t>Plus tax</w:t></w:r></w:p>"
    note = f'<w:footnotes {SPACES}><w:footnote w:id="7">{paragraph}</w:footnote></w:footnotes>'
    part = Part(PackURI("/word/footnotes.xml"), docx.opc.constants.CONTENT_TYPE.WML_FOOTNOTES, note.encode())
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    add_xml(document, '<w:r><w:noBreakHyphen/><w:t>500</w:t></w:r><w:r><w:footnoteReference w:id="7"/></w:r>')
    document.add_page_break()
    document.add_paragraph("Last")

    assert read(saved(document), "a.docx").pages == ["Acme\n-500¹\n¹ Plus tax", "Last"]


def test_tracked_changes_are_accepted_and_what_is_not_read_is_named():
    document = docx.Document()
    add_xml(document, "<w:del><w:r><w:delText>500</w:delText></w:r></w:del><w:ins><w:r><w:t>700</w:t></w:r></w:ins>")
    add_xml(
        document, "<w:moveFrom><w:r><w:t>Moved</w:t></w:r></w:moveFrom><w:moveTo><w:r><w:t>Moved</w:t></w:r></w:moveTo>"
    )
    for look, text in [("", "Kim"), ("<w:showingPlcHdr/>", "Click here")]:
        add_xml(
            document,
            f"<w:sdt><w:sdtPr>{look}</w:sdtPr><w:sdtContent><w:r><w:t>{text}</w:t></w:r></w:sdtContent></w:sdt>",
        )
    document.add_paragraph().add_run("Draft").font.hidden = True
    document.add_picture(io.BytesIO(picture()))

    contents = read(saved(document), "a.docx")

    assert contents.pages == ["700\nMoved\nKim"]
    assert re.search("tracked changes.*hidden text.*pictures", " ".join(contents.notes))


def test_lists_and_clauses_keep_their_numbers():
    document = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/>'
        f'<w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (start, kind, text) in enumerate([(3, "decimal", "%1."), (1, "lowerLetter", "%1(%2)")])
    )
    rules = f'<w:abstractNum w:abstractNumId="77">{levels}</w:abstractNum>'
    rules += '<w:num w:numId="77"><w:abstractNumId w:val="77"/></w:num>'
    document.part.numbering_part.element.extend(parse_xml(f"<w:numbering {SPACES}>{rules}</w:numbering>"))
    document.add_paragraph("First", "List Number")
    document.add_paragraph("Second", "List Number")
    for depth in (0, 1, 1, 0, 1):
        add_xml(document, f'<w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="77"/></w:numPr></w:pPr>')

    (page,) = read(saved(document), "a.docx").pages

    assert page.split() == ["1.", "First", "2.", "Second", "3.", "3(a)", "3(b)", "4.", "4(a)"]


def test_a_word_table_is_a_sql_table_in_which_a_merged_amount_counts_once():
    document = docx.Document()
    table = document.add_table(4, 3)
    fill(table, ["Region", "Item", "Fee"], ["North", "Lock", "500"], ["", "Key", ""], ["South", "Bolt", "20"])
    table.cell(1, 2).paragraphs[0].add_run("1").font.superscript = True
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(1, 2).merge(table.cell(2, 2))

    (found,) = read(saved(document), "a.docx").tables

    assert rows() == [("North", "Lock", 500), ("North", "Key", None), ("South", "Bolt", 20)]
    assert "raised mark in row 2" in doubts(found)


def test_each_slide_is_a_page_with_its_tables_charts_and_notes():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _slide in range(2))
    first.shapes.title.text = "Q3"
    paragraph = first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    paragraph.text = "Revenue 482"
    mark = paragraph.add_run()
    mark.text = "1"
    mark.font._rPr.set("baseline", "30000")
    first.notes_slide.notes_text_frame.text = "Thank the team"
    fill(second.shapes.add_table(3, 2, 0, 0, 9, 9).table, ["Item", "Fee"], ["Lock", "500"], ["Key", "20"])
    figures = CategoryChartData()
    figures.categories = ["May", "June"]
    figures.add_series("Sales", [1.5, 2])
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 99, 9, 9, figures)
    second.shapes.add_picture(io.BytesIO(picture()), 0, 0)

    contents = read(saved(deck), "deck.pptx")

    assert contents.pages[0] == "Q3\nRevenue 482¹\n[Speaker's notes: Thank the team]"
    assert contents.pages[1].endswith("Key | 20\n | May | June\nSales | 1.5 | 2")
    assert (contents.tables[0].name, rows()) == ("slide 2", [("Lock", 500), ("Key", 20)])
    assert contents.notes == ["Pictures were not read: page 2."]


@pytest.mark.parametrize("name", ["a.docx", "a.pptx"])
def test_a_file_that_cannot_be_opened_says_why(name):
    causes = {
        "password": compound_file({"EncryptedPackage": b"x"}),
        "Office 2003": compound_file({"WordDocument": b"x"}),
        "damaged, or not a": zipped(a="b"),
        "damaged:": zipped(a="b")[:30],
    }
    for cause, content in causes.items():
        with pytest.raises(Invalid, match=cause):
            read(content, name)
