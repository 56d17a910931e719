"""A user gets from an upload in the chat to its preview, corrects it there, and uploads the next file."""

from playwright.sync_api import expect

from tests.support.browser import attach, say


def fees(*lines):
    return "\n".join(["Fees, by month", "who,code,day,fee", *lines, "Total,,,99"])


def test_a_table_is_corrected_in_its_preview_and_the_next_file_follows(page, model):
    model.play("I have it.")
    attach(page, "may.csv", fees("Ann,10,01/02/2026,1", "Bo,20,03/02/2026,5"))
    say(page, "Here.")
    page.get_by_role("link", name="See or correct how it was read").click()

    expect(page.get_by_label("Row 5", exact=True)).to_have_value("doubtful")
    page.get_by_label("Row 5", exact=True).select_option("left_out")
    page.get_by_label("Type of day").select_option("date_day_first")
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_role("status")).to_contain_text("Rows before: 3. Rows now: 2.")

    page.get_by_role("link", name="Files").first.click()
    june = fees("Cy,1,01/06/2026,1", "Di,2,02/06/2026,7", "Ed,3,03/06/2026,20").encode()
    page.locator("[type=file]").set_input_files({"name": "june.csv", "mimeType": "text/csv", "buffer": june})
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("main details[open]")).to_contain_text("june Rows: 3")
    expect(page.locator("main details[open]")).to_contain_text("day · date")
