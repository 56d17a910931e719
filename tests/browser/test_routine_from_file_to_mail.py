"""A routine that was saved from November's spreadsheet mails the PDF of December's."""

from email import message_from_bytes, policy

from playwright.sync_api import expect

from tests.support.browser import answers, attach, card, say
from tests.support.routine_jobs import Later, last_result_in
from tests.support.samples import text_of
from tests.support.scripted_model import Call

NOVEMBER = b"Order date,Region,Amount\n2026-11-02,North,33694.23\n2026-11-09,South,900\n"
DECEMBER = b"Net,REGION,OrderDate\n800,North,2026-12-01\n4100,West,2026-12-03\n"
SQL = "SELECT region, sum(amount) AS total FROM november GROUP BY region ORDER BY total DESC"
WINNER = "North was strongest with $33,694.23."


def name_the_winner(request):
    first = last_result_in(request)["rows"][0]
    return f"{first['region']} was strongest with ${first['total']:,.2f}."


def test_decembers_file_becomes_the_mailed_pdf(desk, user, page, model):
    report = Later(model, "reports__make_report", title="Sales", markdown=f"{WINNER}\n\n![By region](@1)")
    mail = Call("mailer__send_mail", to=["kim@example.com"], subject="Sales", body=WINNER, attachments=["Sales.pdf"])
    model.play(Call("data__query", sql=SQL), report, mail, "Sent.")
    attach(page, "november.csv", NOVEMBER)
    say(page, "Mail a sales report by region to kim@example.com")
    card(page).get_by_role("button", name="Approve").click()
    page.get_by_role("link", name="Save as routine").click()

    expect(page.get_by_role("heading").filter(has_text="Uses the model")).to_have_count(2)
    page.get_by_label("How to write: Body").select_option("template")
    expect(page.get_by_role("textbox", name="Body")).to_have_value(
        "{{step2.row1.region}} was strongest with ${{step2.row1.total|money}}."
    )
    page.get_by_label("Name").fill("Monthly sales")
    page.get_by_role("button", name="Save").click()

    model.play(name_the_winner)
    page.get_by_text("Monthly sales", exact=True).click()
    page.get_by_label("Or upload a new one").set_input_files(
        {"name": "Export 12.csv", "mimeType": "text/csv", "buffer": DECEMBER}
    )
    page.get_by_role("button", name="Run").first.click()
    expect(page.get_by_role("alert")).to_contain_text('Export 12.csv has no column "amount"')
    page.get_by_label('The column for "Amount"').select_option("net")
    page.get_by_role("button", name="Run").first.click()
    expect(card(page)).to_contain_text("West was strongest with $4,100.00.")
    card(page).get_by_role("button", name="Approve").click()
    expect(answers(page).last).to_contain_text("The routine has run.")

    newest = user.ok("GET", "/api/outbox")[0]
    sent = message_from_bytes(user.get(f"/api/outbox/{newest['id']}").content, policy=policy.default)
    (pdf,) = sent.iter_attachments()
    text = text_of(pdf.get_content())
    assert ("West was strongest with $4,100.00." in text, "800" in text, "33,694" in text) == (True, True, False)
    assert len(model.requests) == 1

    page.goto(f"{desk.url}/routines/{user.ok('GET', '/api/routines')[0]['id']}")
    page.get_by_text("Edit", exact=True).first.click()
    page.get_by_role("textbox", name="SQL").fill(SQL.replace("DESC", "ASC"))
    page.get_by_role("button", name="Save").click()
    expect(page.locator("dd.code")).to_contain_text("ORDER BY total ASC")
    model.play(name_the_winner)
    page.get_by_role("combobox", name="File", exact=True).last.select_option(label="november.csv")
    page.get_by_role("button", name="Rehearse").click()
    expect(page.get_by_text("South was strongest with $900.00.").last).to_be_attached()
    assert len(user.ok("GET", "/api/outbox")) == 2
