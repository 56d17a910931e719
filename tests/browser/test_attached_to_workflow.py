from playwright.sync_api import expect

from tests.support.browser import answers, attach, panel
from tests.support.samples import SALES


def test_a_sheet_that_is_attached_to_the_command_is_what_the_monthly_report_reads(page, model):
    model.answer(Comment={"text": "Fine."})
    attach(page, "sales.csv", SALES)
    page.locator("#chat-input").press_sequentially("/monthly")
    page.get_by_text("Monthly sales report").click()
    expect(page.locator(".command-buttons-container button")).to_have_text("Monthly sales report")
    page.locator("#chat-submit").click()
    expect(panel(page).get_by_role("combobox", name="Table").first).to_have_value("sales")
    panel(page).get_by_label("Month").fill("2026-11")
    panel(page).get_by_role("button", name="Run").click()

    expect(answers(page).last).to_contain_text("30,187.00")
    expect(answers(page).last).to_contain_text("Source: sales.csv")
