"""No workflow or routine passes over the file that its user means."""

import re

import pytest

from tests.support.samples import BY_REGION, NOTES, SALES, told, workbook
from tests.support.scripted_model import Call

DECEMBER = b"date,region,amount\n2026-12-01,North,800\n2026-12-02,South,50\n"
REPORT = "/api/workflows/monthly_sales_report/run"
NOVEMBER = {"month": "2026-11"}


@pytest.fixture(autouse=True)
def comment(model):
    model.answer(Comment={"text": "Fine."})


def refusal(user, path, **body):
    reply = user.post(path, json=body)
    assert reply.is_client_error, reply.text
    return reply.json()["detail"]


def test_the_monthly_report_reads_the_attached_sheet_and_names_it(user, model):
    sheet = user.upload("Our sales.csv", SALES.replace("2697.75", "2697.755").encode())
    run = user.ok("POST", REPORT, {"inputs": NOVEMBER, "files": [sheet["id"]]})
    assert "| 30,187.005 | 0.00 |" in run["answer"]
    assert "Source: Our sales.csv" in run["answer"]
    assert "Source: Our sales.csv" in run["steps"][-1]["arguments"]["markdown"]

    model.replies = [[Call("workflows__monthly_sales_report", **NOVEMBER)], ["There."]]
    asked = user.chat("Make the monthly sales report for 2026-11", files=[sheet["id"]])
    assert told(asked, 1)["source"] == "Our sales.csv (table our_sales)"


def test_a_sheet_whose_columns_do_not_fit_is_explained_also_if_it_came_with_an_earlier_message(user, model):
    sheet = user.upload("odd.csv", b"Sold on,Price\n2026-11-02,5\n")
    model.replies = [["I see."]]
    chat = user.chat("Look", files=[sheet["id"]])
    run = user.ok("POST", REPORT, {"inputs": NOVEMBER, "thread_id": chat["thread_id"]})

    assert re.search('needs dates in a column "date".*odd.csv.*sold_on date, price.*Date column', run["error"])


def test_a_file_that_a_workflow_would_not_read_is_refused(desk, user):
    def two_sheets(book):
        for name in ("East", "West"):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["amount", 1, 2])

    book, notes = user.upload("book.xlsx", workbook(two_sheets))["id"], user.upload("notes.txt", NOTES.encode())["id"]

    assert refusal(user, REPORT, files=[book]).endswith("Name one under Table: book_east, book_west")
    assert "would not read book.xlsx" in refusal(user, REPORT, files=[book], inputs={"table": "company.orders"})
    assert "would not read notes.txt" in refusal(user, REPORT, files=[notes])
    assert "would not read notes.txt" in refusal(user, "/api/workflows/ticket_triage/run", files=[notes])
    assert refusal(desk.new_user(), REPORT, files=[notes]) == "There is no such file."

    research = user.ok(
        "POST", "/api/workflows/research_report/run", {"inputs": {"topic": "Launch"}, "files": [notes], "wait": False}
    )
    assert user.ok("POST", f"/api/runs/{research['id']}/cancel")["id"] == research["id"]
    assert "Documents: notes.txt" in user.events(research)[0]["text"]


def test_a_routine_never_reports_on_its_old_sheet_when_a_new_one_is_meant(user, model):
    november, path = user.upload("sales.csv", SALES.encode()), "/api/routines/Mine/run"
    model.play(Call("data__query", sql=BY_REGION), "Done.", "I see.")
    recorded = user.chat("Sum sales.csv by region", files=[november["id"]])
    user.ok("POST", "/api/routines", {"name": "Mine", "run_id": recorded["id"]})
    december = user.upload("december.csv", DECEMBER)
    chat = user.chat("Look", files=[december["id"]])

    decembers = [{"region": "North", "total": 800}, {"region": "South", "total": 50}]
    for body in ({"files": [december["id"]]}, {"inputs": {"file": "december.csv"}}, {"thread_id": chat["thread_id"]}):
        assert told(user.ok("POST", path, body), 1)["rows"] == decembers
    mixed = refusal(user, path, files=[december["id"]], inputs={"file": "sales.csv"})
    assert mixed.startswith("This would read sales.csv and not december.csv")

    user.upload("sales.csv", DECEMBER)
    schedule = user.ok("POST", "/api/schedules", {"work": {"kind": "routine", "target": "Mine"}, "cron": "0 8 1 1 *"})
    assert told(user.ok("POST", f"/api/schedules/{schedule['id']}/run"), 1)["rows"] == decembers
    assert told(user.ok("POST", path, {"files": [november["id"]]}), 1)["rows"] != decembers


def test_a_shared_routine_asks_for_the_runners_file(desk, model):
    owner, member = desk.new_user(groups=["Sales"]), desk.new_user(groups=["Sales"])
    owners, path = owner.upload("sales.csv", SALES.encode()), "/api/routines/Mine/run"
    model.play(Call("data__query", sql=BY_REGION), "Done.")
    owner.ok("POST", "/api/routines", {"name": "Mine", "run_id": owner.chat("Sum it")["id"], "group": "Sales"})

    assert refusal(member, path).startswith("This routine needs a file as File, and you have none named sales.csv.")
    assert refusal(member, path, files=[owners["id"]]) == "There is no such file."
    assert refusal(member, path, inputs={"file": owners["id"]}).startswith("This routine needs a file")
    own = member.upload("mine.csv", DECEMBER)
    assert told(member.ok("POST", path, {"files": [own["id"]]}))["rows"][0] == {"region": "North", "total": 800}


def test_an_attached_document_goes_to_a_routines_file_input(user, model):
    user.upload("notes.txt", NOTES.encode())
    model.play(Call("uploads__read_pages", file="notes.txt"), "Done.")
    user.ok("POST", "/api/routines", {"name": "Mine", "run_id": user.chat("Read notes.txt")["id"]})
    newer = user.upload("notes.txt", b"The launch is off.")

    assert "is off" in user.ok("POST", "/api/routines/Mine/run", {"files": [newer["id"]]})["steps"][0]["result"]
