"""A workbook holds earlier tables just as they were, as another program reads it."""

import io
import json
import re
import zipfile
from datetime import date, datetime

import pytest
from docx2python import docx2python
from python_calamine import CalamineWorkbook

from glassdesk.core.doubts import describe_incomplete
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.reports.documents import Documents
from glassdesk.features.tables import workbooks
from glassdesk.store import files
from glassdesk.toolbox.builtin import definition_of
from tests.support.in_process import add_server, upload, use

slow = pytest.mark.slow


async def query(runtime, sql):
    return json.loads((await use(runtime, "data", "query", sql=sql)).result)["result"]


async def make(runtime, *sheets):
    sheets = [{"name": name, "table": table} for name, table in sheets]
    return await use(runtime, "reports", "make_workbook", title="May / June.xlsx", sheets=sheets)


async def open_file(runtime, admin, step):
    assert step.status == "ok", step.result
    return io.BytesIO((await runtime.db.run(files.get_owned, admin.id, step.files[0].id)).content)


def read_sheets(file):
    book = CalamineWorkbook.from_filelike(file)
    return {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}


@slow
async def test_numbers_and_dates_are_real_and_text_stays_text(runtime, admin):
    markup = "<r><t>a</t></r></is><f>1+1</f><is><r><t>b</t></r>"
    cells = {
        "123456789012345": 123456789012345,
        "1234567890123456789": "1234567890123456789",
        "1234.50": 1234.5,
        "12345678901234567.89": "12345678901234567.89",
        "'00123'": "00123",
        "DATE '2026-05-31'": date(2026, 5, 31),
        "'2026-06-01'": date(2026, 6, 1),
        "TIMESTAMP '2026-05-31 08:30:00'": datetime.fromisoformat("2026-05-31 08:30"),
        "'2026-05-31T08:30:00+09:00'": datetime.fromisoformat("2026-05-31 08:30"),
        "DATE '1850-01-01'": "1850-01-01",
        "true": True,
        "'=1+1'": "=1+1",
        "'{=A1}'": "{=A1}",
        f"'{markup}'": markup,
    }
    result = await query(runtime, "SELECT " + ", ".join(f'{sql} AS "=c{n}"' for n, sql in enumerate(cells)))
    step = await make(runtime, ("All", result))
    file = await open_file(runtime, admin, step)

    assert step.files[0].name == "May June.xlsx"
    assert read_sheets(file) == {"All": [[f"=c{n}" for n in range(len(cells))], list(cells.values())]}
    sheet, styles = (zipfile.ZipFile(file).read(f"xl/{part}.xml").decode() for part in ("worksheets/sheet1", "styles"))
    assert "<f>" not in sheet
    assert 'state="frozen"' in sheet
    assert '<autoFilter ref="A1:N2"/>' in sheet
    assert float(re.search(r'<col min="1" max="1" width="([\d.]+)"', sheet)[1]) > 15
    assert "#,##0.00" in styles
    assert "UTC+09:00" in styles


@slow
async def test_sheets_have_all_their_rows_under_names_that_excel_accepts(runtime, admin):
    result = await query(runtime, "SELECT range AS n FROM range(500)")
    names = ["'Q1/Q2: [net]?'", "history", "x" * 40, "X" * 41, "", "😀" * 20]
    step = await make(runtime, *((name, result) for name in names))
    sheets = read_sheets(await open_file(runtime, admin, step))

    assert list(sheets) == ["Q1 Q2 net", "history (2)", "x" * 31, "X" * 27 + " (2)", "Table", "😀" * 15]
    assert json.loads(step.result)["sheets"] == ", ".join(sheets)
    assert all(rows[1:] == [[n] for n in range(500)] for rows in sheets.values())


@slow
async def test_a_workbook_opens_on_the_doubts_of_its_tables(runtime, admin):
    await upload(runtime, "sales.csv", b"region,amount\nNorth,800\nSouth,50\nTotal,900\n")
    sure, doubtful = await query(runtime, "SELECT 1 AS n"), await query(runtime, "FROM sales")
    step = await make(runtime, ("Sure", sure), ("Sales", doubtful))
    sheets = read_sheets(await open_file(runtime, admin, step))

    assert list(sheets) == ["Read this first", "Sure", "Sales"]
    assert sheets["Read this first"][1:] == [["Sales", json.loads(step.result)["doubts"]]]


@slow
async def test_a_query_that_found_nothing_still_gets_its_sheet(runtime, admin):
    step = await make(runtime, ("Mismatches", await query(runtime, "SELECT 1 AS n WHERE false")))
    assert read_sheets(await open_file(runtime, admin, step)) == {"Mismatches": [["n"]]}


@slow
async def test_files_of_a_strangers_first_page_are_incomplete_and_untrusted(runtime, admin, raw):
    page = {"items": [{"id": 12345678901234567890, "due": "2026-05-31"}], "has_more": True, "next_cursor": "b"}
    raw.replies["tools/call"] = {"content": [{"type": "text", "text": json.dumps(page)}]}
    await add_server(runtime, "erp", raw)
    await runtime.service(PolicyAdmin).change_trust("erp", untrusted=True)
    listed = await use(runtime, "erp", "read")
    workbook = await make(runtime, ("Invoices", listed.table))
    document = await use(runtime, "reports", "make_document", title="Invoices", markdown=f"![]({listed.table})")

    assert [(step.complete, step.untrusted) for step in (workbook, document)] == [(False, True)] * 2
    sheets = read_sheets(await open_file(runtime, admin, workbook))
    assert sheets["Read this first"][1:] == [["Invoices", describe_incomplete()]]
    assert sheets["Invoices"] == [["id", "due"], ["12345678901234567890", date(2026, 5, 31)]]
    with docx2python(await open_file(runtime, admin, document)) as read:
        assert describe_incomplete() in read.text


@slow
async def test_what_does_not_fit_is_refused_and_never_cut(runtime, monkeypatch):
    long_text = await query(runtime, "SELECT repeat('a', 40000) AS words")
    assert "longer than a cell" in (await make(runtime, ("Long", long_text))).result
    assert (await make(runtime, ("Lost", "123456789"))).status == "error"
    assert (await make(runtime, ("Unnamed", ""))).status == "error"
    monkeypatch.setattr(workbooks, "MAX_CELLS", 1)
    assert "million cells" in (await make(runtime, ("A", long_text), ("B", long_text))).result


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("Put the mismatches in an Excel workbook", "make_workbook"),
        ("导出为 Excel", "make_workbook"),
        ("Write it as a Word document", "make_document"),
        ("レターヘッドで手紙を書いて", "make_document"),
        ("What is the total in this spreadsheet, sales.xlsx?", None),
        ("Sum up terms.docx in a word", None),
        ("パスワードに数字は必要？", None),
    ],
)
def test_a_small_model_is_offered_these_tools_only_when_they_are_asked_for(message, wanted):
    for tool in map(definition_of, (workbooks.Workbooks.make_workbook, Documents.make_document)):
        assert bool(re.search(tool.cues, message, re.IGNORECASE)) == (tool.name == wanted)


@slow
async def test_quotients_are_numbers_and_no_column_mixes_numbers_with_text(runtime, admin):
    result = await query(
        runtime,
        """SELECT total / 1.19 AS net, id, amount, coins FROM (VALUES
            (106.85, 1234567890123456, 1234567890123.4567, 1.123456789012345678), (119, 7, 1.5, 2)
        ) AS given(total, id, amount, coins)""",
    )
    _names, *rows = read_sheets(await open_file(runtime, admin, await make(runtime, ("All", result))))["All"]
    net, ids, amounts, coins = zip(*rows, strict=True)

    assert net == pytest.approx((106.85 / 1.19, 100), rel=1e-14)
    assert ids == ("1234567890123456", "7")
    assert amounts == ("1234567890123.4567", "1.5000")
    assert coins == ("1.123456789012345678", "2.000000000000000000")


@slow
async def test_an_uploads_table_is_a_sheet_with_its_secrets_masked(runtime, admin):
    await upload(runtime, "bank.csv", b"item,amount,password\nCable,1.50,hunter2-x9\n")
    step = await make(runtime, ("Bank", "bank"))
    stored = await runtime.db.run(files.get_owned, admin.id, step.files[0].id)
    _heading, row = CalamineWorkbook.from_filelike(io.BytesIO(stored.content)).get_sheet_by_name("Bank").to_python()

    assert (row[:2], "hunter2" in row[2], step.untrusted) == (["Cable", 1.5], False, True)
