"""A Word document holds its Markdown on the letterhead, as another program reads it."""

import io
import json
import zipfile
from email import message_from_bytes, policy

import pytest
from docx2python import docx2python
from python_calamine import CalamineWorkbook

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.faces.cli.backup import backup, restore
from glassdesk.features.reports.letterheads import Letterheads
from glassdesk.store import files
from glassdesk.wiring import build_runtime
from tests.support.in_process import settings_in, upload, use
from tests.support.letterheads import make_letterhead
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

FILES = ["Figures.xlsx", "Letter.docx"]
LONG_ID = "INV-" + "1234567890" * 9
LETTER = f"""# Reminder

Please pay **now**, *in full*, at [our site](https://example.com/pay?a=1&b=2). <w:br/> \x07{LONG_ID} `{LONG_ID}`

- First
  - Inner

3. Third
4. Fourth

| Item | Due |
|---|--:|
| Cable | 74.60 |
"""


async def make(runtime, admin, markdown):
    step = await use(runtime, "reports", "make_document", title="Reminder", markdown=markdown)
    assert step.status == "ok", step.result
    return step, io.BytesIO((await runtime.db.run(files.get_owned, admin.id, step.files[0].id)).content)


def zip_of(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("words.txt", content)
    return file.getvalue()


@pytest.mark.parametrize("has_letterhead", [False, True])
async def test_a_document_has_all_of_its_markdown(runtime, admin, has_letterhead):
    if has_letterhead:
        await runtime.service(Letterheads).put(admin, "paper.docx", make_letterhead())
    step, file = await make(runtime, admin, LETTER)

    assert step.files[0].name == "Reminder.docx"
    with docx2python(file, html=True) as marked:
        assert "<h1>Reminder</h1>" in marked.text
        assert "<b>now</b>, <i>in full</i>" in marked.text
    with docx2python(file) as plain:
        assert '<a href="https://example.com/pay?a=1&b=2">our site</a>' in plain.text
        assert f"<w:br/> {LONG_ID} {LONG_ID}" in plain.text
        assert plain.body[0][0][0][2:] == ["--\tFirst", "\t--\tInner", "3)\tThird", "4)\tFourth"]
        assert plain.body[1] == [[["Item"], ["Due"]], [["Cable"], ["74.60"]]]


async def test_the_letterhead_gives_its_look_and_nothing_of_its_body(runtime, admin):
    await runtime.service(Letterheads).put(admin, "paper.docx", make_letterhead())
    _step, file = await make(runtime, admin, "Dear Kim")
    archive = zipfile.ZipFile(file)

    with docx2python(file) as read:
        assert read.text.split("\n\n") == ["Acme Ltd", "Dear Kim", "Registered in Leeds"]
    assert b"headerReference" in archive.read("word/document.xml")
    assert b"Garamond" in archive.read("word/styles.xml")
    assert not any(b"Old remark" in archive.read(name) for name in archive.namelist())


async def test_a_backup_carries_the_letterhead(runtime, admin, tmp_path):
    content = make_letterhead()
    await runtime.service(Letterheads).put(admin, "paper.docx", content)
    elsewhere = settings_in(tmp_path / "new")
    await backup(runtime.settings, tmp_path / "backup.zip")
    await restore(elsewhere, tmp_path / "backup.zip")

    async with build_runtime(elsewhere).running() as restored:
        assert (await restored.service(Letterheads).get_file()).content == content


async def test_earlier_tables_and_charts_are_placed_with_their_doubts(runtime, admin):
    await upload(runtime, "sales.csv", b"region,amount\nNorth,800\nSouth,50\nTotal,900\n")
    table = json.loads((await use(runtime, "data", "query", sql="FROM sales")).result)["result"]
    chart = await use(runtime, "charts", "draw_chart", kind="bar", title="Regions", result=table)
    step, file = await make(runtime, admin, f"![By region]({table})\n\n![]({json.loads(chart.result)['result']})")

    with docx2python(file) as read:
        assert read.text.startswith("These figures may be wrong")
        assert json.loads(step.result)["doubts"] in read.text
        assert read.body[1][:2] == [[["Region"], ["Amount"]], [["North"], ["800"]]]
        assert [content[1:4] for content in read.images.values()] == [b"PNG"]


async def test_a_file_that_cannot_be_a_letterhead_is_refused_and_the_last_one_stays(runtime, admin):
    letterheads = runtime.service(Letterheads)
    kept = await letterheads.put(admin, "paper.docx", make_letterhead())
    for content, cause in [
        (b"Only words", "no Word document"),
        (zip_of(b"Only words"), "no Word document"),
        (make_letterhead(linked_picture="logo.png"), "linked file"),
        (zip_of(bytes(21_000_000)), "20 MB"),
        (bytes(1_900_001), "1.9 MB"),
    ]:
        with pytest.raises((Invalid, TooLarge), match=cause):
            await letterheads.put(admin, "other.docx", content)
    assert await letterheads.find() == kept


def test_only_an_admin_manages_the_letterhead(desk, user):
    content = make_letterhead()
    sent = {"file": ("paper.docx", content)}
    assert desk.admin.put("/api/letterhead", files=sent).json()["size"] == len(content)
    for method in ("PUT", "GET", "DELETE"):
        assert user.request(method, "/api/letterhead", files=sent).status_code == 403
    assert desk.admin.get("/api/letterhead").content == content
    assert [desk.admin.delete("/api/letterhead").status_code for _ in range(2)] == [204, 404]
    assert desk.admin.get("/api/letterhead").status_code == 404


@pytest.mark.parametrize("prefix", ["", "t_"])
def test_a_routine_mails_files_of_the_new_runs_table(user, model, prefix):
    def approve(run):
        user.ok("POST", f"/api/approvals/{run['steps'][-1]['approval']['id']}", {"decision": "approve"})
        user.events(run)

    old = user.upload("sales.csv", b"region,amount\nNorth,800\nSouth,50\n")
    model.play(Call("data__query", sql="SELECT region, amount FROM sales"), "Done.")
    first = user.chat("List the sales")
    table = prefix + json.loads(first["steps"][0]["result"])["result"]
    model.play(
        Call("reports__make_workbook", title="Figures", sheets=[{"name": "North", "table": table}]),
        Call("reports__make_document", title="Letter", markdown=f"![]({table})"),
        Call("mailer__send_mail", to=["kim@example.com"], subject="Hi", body="Here.", attachments=FILES),
        "Done.",
    )
    run = user.chat("Mail them to kim@example.com", thread_id=first["thread_id"])
    approve(run)
    steps = user.ok("GET", f"/api/runs/{run['id']}/routine")["steps"]
    texts = [wire["number"] for step in steps for wire in step["wires"] if wire["kind"] == "text"]
    user.ok("POST", "/api/routines", {"name": "Mine", "run_id": run["id"], "fixed": texts})
    user.ok("DELETE", f"/api/files/{old['id']}")
    user.upload("sales.csv", b"region,amount\nEast,7\n")
    approve(user.ok("POST", "/api/routines/Mine/run", {}))

    newest, _recorded = user.ok("GET", "/api/outbox")
    mail = message_from_bytes(user.get(f"/api/outbox/{newest['id']}").content, policy=policy.default)
    workbook, document = (io.BytesIO(part.get_content()) for part in mail.iter_attachments())
    assert CalamineWorkbook.from_filelike(workbook).get_sheet_by_name("North").to_python()[1:] == [["East", 7]]
    with docx2python(document) as read:
        assert read.body[0][1:] == [[["East"], ["7"]]]
