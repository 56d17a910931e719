"""Web pages and mails give their text and tables, and a mail its attachments too."""

from email.message import EmailMessage

import pytest

from glassdesk.core.errors import Invalid, TooLarge
from tests.support.documents import compound_file, outlook_properties, read, rows
from tests.support.samples import picture, workbook

FEES = "<table><tr><th>Item<th>Fee<tr><td>Lock<td>500<sup><a href='#n'>1</a></sup><tr><td>Key<td>20</table>"


def mail(body="Für März: 482,10 €", **files):
    message = EmailMessage()
    message["From"] = "kim@example.com"
    message["Subject"] = "Rechnung März"
    message.set_content(body, cte="base64")
    for extension, content in files.items():
        message.add_attachment(content, maintype="application", subtype="octet-stream", filename=f"x.{extension}")
    return message


def test_a_web_page_gives_what_it_shows():
    contents = read(
        "<title>Offer</title><script>var a = 1</script><p>Now <del>10</del>15%<p hidden>Draft"
        f"<table><tr><td>Name: <input value=Kim><tr><td>{FEES}</table>",
        "offer.html",
    )
    lines = [line for line in contents.pages[0].splitlines() if line]

    assert lines == ["Offer", "Now [struck out: 10]15%", "Name: Kim", "Item | Fee", "Lock | 500¹", "Key | 20"]
    assert (len(contents.tables), rows()) == (1, [("Lock", 500), ("Key", 20)])
    assert contents.notes == ["Its hidden text was not read."]


def test_a_web_page_is_read_in_the_encoding_that_it_names():
    contents = read("<meta charset='iso-8859-2'><p>Łódź".encode("iso-8859-2"), "a.html")
    assert (contents.pages, contents.notes) == (["Łódź"], [])


def test_merged_cells_keep_the_others_in_their_columns():
    body = "<tr><td rowspan=2>North<td>Lock<td>5<tr><td>Key<td>6<tr><td colspan=2>Others<td>8"
    read(f"<table><tr><th>Region<th>Item<th>Fee{body}</table>", "a.html")
    assert rows() == [("North", "Lock", 5), ("North", "Key", 6), ("Others", None, 8)]


def test_a_web_page_that_was_exported_as_a_workbook_gives_its_table():
    assert read(FEES, "export.xls").tables[0].columns == ["item", "fee"]


def test_a_mail_gives_its_body_and_each_attachment_or_says_why_not():
    book = workbook(lambda book: book.add_worksheet().write_column("A1", ["n", 7]))
    message = mail(csv=b"a,b\n1,2\n", xlsx=book, txt=b"Terms", pdf=b"Not one", png=picture())
    message.add_attachment(mail("Forwarded"))

    contents = read(message.as_bytes(), "a.eml")
    body, terms, forwarded = contents.pages

    assert body.startswith("From: kim@example.com\nSubject: Rechnung März\nAttachments: x.csv, x.xlsx")
    assert (body.endswith("Für März: 482,10 €"), forwarded.endswith("Forwarded")) == (True, True)
    assert terms == "[Attachment x.txt, page 1]\nTerms"
    assert (rows(0), rows(1)) == ([(1, 2)], [(7,)])
    assert contents.notes[0].startswith("The attachment x.pdf was not read. It is damaged")
    assert contents.notes[1].startswith("The attachment x.png was not read.")


def test_a_body_in_two_forms_is_read_once():
    message = mail("Lock 5001")
    message.add_alternative(FEES, subtype="html")
    (page,) = read(message.as_bytes(), "a.eml").pages

    assert (page.count("Lock"), rows()) == (1, [("Lock", 500), ("Key", 20)])


def test_an_outlook_mail_gives_its_body_and_its_attachments():
    head = {0x1A: "IPM.Note", 0x37: "März", 0x0C1A: "Kim", 0x0C1F: "kim@example.com", 0x1000: "482,10 €"}
    parts = {
        "__recip_version1.0_#00000000": outlook_properties(8, {0x3001: "Lee", 0x39FE: "lee@example.com", 0x0C15: 2}),
        "__attach_version1.0_#00000000": outlook_properties(8, {0x3707: "x.csv", 0x3701: b"a,b\n1,2\n"}),
    }
    (page,) = read(compound_file(outlook_properties(32, head) | parts), "a.msg").pages

    assert (
        page == "From: Kim <kim@example.com>\nCc: Lee <lee@example.com>\nSubject: März\nAttachments: x.csv\n\n482,10 €"
    )
    assert rows() == [(1, 2)]


def test_a_table_that_cannot_be_built_does_not_cost_the_text():
    contents = read(mail(csv=b"a,b\n" + b"1,2\n" * 9 + b"1,2,3\n").as_bytes(), "a.eml")
    assert (len(contents.pages), "Line 11 has 3 cells" in contents.notes[0]) == (1, True)


def test_nesting_has_its_limits():
    message = mail()
    for _depth in range(6):
        message = mail(eml=message.as_bytes())
    assert "within more than 5 mails" in read(message.as_bytes(), "a.eml").notes[0]
    with pytest.raises(TooLarge, match="nested too deeply"):
        read("<div>" * 3000 + "Text", "a.html")


@pytest.mark.parametrize(
    ("content", "name", "said"),
    [
        ("Content-Type: application/pkcs7-mime\n\nMIAG", "a.eml", "encrypted"),
        ("Only some words", "a.eml", "not a mail"),
        (compound_file({"Other": b"x"})[:600], "a.msg", "not a mail"),
        ("<html><script>draw()</script>", "a.html", "no text"),
    ],
    ids=["encrypted", "no mail", "cut short", "only a script"],
)
def test_what_cannot_be_read_says_why(content, name, said):
    with pytest.raises(Invalid, match=said):
        read(content, name)
