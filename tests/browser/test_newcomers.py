"""An admin imports a colleague, who comes in by their link and is held to their group's budget."""

import csv
import io

from playwright.sync_api import expect

from tests.browser.test_accessibility import faults_of
from tests.support.browser import answers, ready, say


def test_an_imported_user_chooses_a_password_and_is_held_to_a_budget(desk, admin_page, new_page, user, model):
    main = admin_page.locator("main")
    lines = ["Name;E-Mail;Role;Groups", "aiko;aiko@example.com;;財務、営業", f"{user.name};;admin;Lab", "b b;;;"]
    file = {"name": "staff.csv", "mimeType": "text/csv", "buffer": "\r\n".join(lines).encode("utf-8-sig")}
    admin_page.goto(f"{desk.url}/admin/users/import")
    main.get_by_label("A CSV file").set_input_files(file)
    main.get_by_role("button", name="Preview").click()
    expect(main.locator("#rows-refused")).to_contain_text("Line 4")
    expect(main.locator("#rows-change")).to_contain_text("Role: Member → Admin")
    faults = list(faults_of(admin_page))

    main.get_by_role("button", name="Import users").click()
    expect(main.locator("#rows-skipped")).to_contain_text(user.name)
    with admin_page.expect_download() as download:
        main.get_by_role("link", name="Download links").click()
    [row] = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    faults += faults_of(admin_page)

    page = new_page()
    page.goto(row["link"])
    faults += faults_of(page)
    page.get_by_label("New password").fill("her own password")
    page.get_by_label("Type it again").fill("her own password")
    page.get_by_role("button", name="Save password").click()
    model.play("Hello, Aiko.")
    say(ready(page), "Hello")
    expect(answers(page)).to_contain_text(["Hello, Aiko."])
    expect(page.locator("#chat-submit")).to_be_visible()

    admin_page.goto(f"{desk.url}/admin/costs")
    budget = main.locator("#budgets details", has_text="営業")
    budget.get_by_text("Edit").click()
    budget.get_by_label("Tokens a month").fill("10")
    budget.get_by_role("button", name="Save").click()
    expect(budget).to_contain_text("15 of 10 tokens this month")
    faults += faults_of(admin_page)
    say(page, "Again")
    expect(page.get_by_text("Your group 営業 has used up its monthly budget of 10 tokens")).to_be_visible()
    assert not faults
    assert row["link"].partition("=")[2] not in desk.log.read_text()
