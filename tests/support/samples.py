"""Files such as users bring, made afresh."""

import io
import json
import zipfile

import pypdfium2
import typst
import xlsxwriter
from PIL import Image

SALES = """\
order_id,date,region,product,quantity,amount
00101,2026-11-02,North,Smart lock,2,3198.00
00102,2026-11-05,South,Server,1,12800.50
00103,2026-11-17,North,Capture card,3,2697.75
00104,2026-11-23,East,Smart lock,1,1599.00
00105,2026-11-28,South,Capture card,12,10791.00
00106,2026-11-30,East,Refund,-1,-899.25
"""
BY_REGION = "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 2 DESC"
NOTES = "Weekly meeting\n\nThe launch moves to 15 January.\nThe budget stays at 40,000 euros.\n"

TERMS = {
    3: "The fee is 48,000 euros a year, payable within 30 days of each invoice.",
    17: "The Supplier's liability is capped at 250,000 euros.",
    38: "Either party may terminate this agreement with 90 days' written notice.",
}
_USUAL = (
    "The parties shall keep the records that this section calls for, and shall show them to each other on request. "
)


def contract(repeats=20):
    """Of 40 pages."""
    pages = [f"= Section {number}\n{TERMS.get(number, '')}\n\n{_USUAL * repeats}" for number in range(1, 41)]
    return typst.compile(b"#set smartquote(enabled: false)\n" + "\n#pagebreak()\n".join(pages).encode())


def picture(format="PNG", size=(40, 30)):
    Image.new("RGB", size, "teal").save(content := io.BytesIO(), format)
    return content.getvalue()


def workbook(fill):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        fill(book)
    return content.getvalue()


def zipped(**entries):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return content.getvalue()


def text_of(pdf):
    return " ".join(" ".join(page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(pdf)).split())


def told(run, place=0):
    """A step's result."""
    step = run["steps"][place]
    assert step["status"] == "ok", step["result"]
    return json.loads(step["result"])


# Answers in which Markdown finds markup that their writer did not mean.
AS_WRITTEN = [
    "3~5日、100~200円",
    "约~5天~，好的~~~ 再见~~~",
    "10*20*30",
    "长*宽*高 = 10米*20米*3米",
    "a*b and c*d, (a+b)*(c+d)*(e+f), 5%*3*$2",
    "2**3 and 4**5",
    "COUNT(*) and MAX(*)",
    "src/*/a/*.py, src/**/a and lib/**/b",
    "138****1234、139****5678，张**、李**。",
    "$5 and $10",
    "snake_case_names and other_names_",
    ">5 are late",
    "password:••••••(k3f9x2ab) and ••••••1111(abcdefghijkl)",
]
