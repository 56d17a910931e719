import json

from playwright.sync_api import expect

from tests.support.browser import follow_from_receipt, go_to, receipts, say, steps
from tests.support.scripted_model import Call


def test_a_user_sees_what_was_remembered_and_edits_searches_exports_and_deletes_it(page, model):
    model.play(Call("memories__remember", text="My desk is <b>12</b>"), "Noted.", "At 12.")
    say(page, "Remember that my desk is 12")
    expect(receipts(page)).to_have_count(1)
    say(page, "Where do I sit?")
    expect(steps(page)).to_contain_text(["Memories · Remember", "Memories · Recall"])
    with page.expect_download() as saved:
        follow_from_receipt(receipts(page).nth(1), "Save as a test case")
    assert "message: Where do I sit?" in saved.value.path().read_text()

    go_to(page, "Memories")
    page.get_by_label("Add a memory").fill("I like tea")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("main summary")).to_have_text(["I like tea", "My desk is <b>12</b>"])
    page.locator("main summary").last.click()
    page.get_by_label("The memory").last.fill("My desk is 14")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("main summary")).to_have_text(["My desk is 14", "I like tea"])
    with page.expect_download() as exported:
        page.get_by_role("link", name="Export").click()
    assert [memory["text"] for memory in json.loads(exported.value.path().read_text())] == [
        "My desk is 14",
        "I like tea",
    ]

    page.get_by_label("Search your memories").fill("desks")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Search goes by words")).to_be_visible()
    page.locator("main summary").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No memory has these words.")).to_be_visible()
