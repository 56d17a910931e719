from playwright.sync_api import expect

from tests.browser.conftest import signed_in
from tests.browser.test_accessibility import AXE, faults_of
from tests.support.browser import answers, ready, say
from tests.support.samples import BY_REGION, SALES
from tests.support.scripted_model import Call, echo

PHONE = {"width": 375, "height": 800}


def check(page):
    """Looks at the page at both widths, and leaves it at a phone's."""
    if AXE.exists():
        assert list(faults_of(page)) == []
    page.set_viewport_size(PHONE)


def test_one_user_shares_a_chat_another_goes_on_in_a_copy_and_a_third_reaches_nothing(
    page, new_page, desk, user, model
):
    model.play(Call("data__query", sql=BY_REGION), "South leads.")
    run = user.chat("Sales by region?", files=[user.upload("sales.csv", SALES.encode())["id"]])
    colleague = desk.new_user()
    reader = signed_in(new_page(), desk, colleague.name)
    third = signed_in(new_page(), desk, desk.new_user().name)
    address = f"{desk.url}/shared/{run['thread_id']}"

    page.goto(f"{desk.url}/thread/{run['thread_id']}")
    share = ready(page).get_by_role("link", name="Share", exact=True)
    expect(share).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    share.click()
    expect(page.locator("#contents")).to_contain_text("Messages: 2 · Steps: 2 · Tables: 1")
    expect(page.locator("#contents")).to_contain_text("These files, whole: sales.csv")
    page.get_by_label("Users").fill(colleague.name)
    page.get_by_role("button", name="Share", exact=True).click()
    expect(page.locator("#readers")).to_contain_text(colleague.name)
    expect(page.locator("#link")).to_have_value(address)
    check(page)

    reader.goto(f"{desk.url}/thread/{run['thread_id']}")
    expect(reader).to_have_url(address)
    reader.goto(f"{desk.url}/shared")
    check(reader)
    reader.get_by_role("link", name="Sales by region?").click()
    reader.locator("gd-rows").get_by_role("button", name="region").click()
    expect(reader.locator("gd-rows").get_by_role("cell").first).to_have_text("East")
    check(reader)
    reader.get_by_role("button", name="Continue in a copy").click()
    expect(reader.get_by_text(f"your own copy of a chat by {user.name}")).to_be_visible()
    model.play(Call("data__query", sql=f"SELECT count(*) AS regions FROM {run['steps'][1]['table']}"), echo)
    say(reader, "How many regions?")
    expect(answers(reader).last).to_contain_text('"regions": 3')

    third.goto(f"{desk.url}/shared")
    expect(third.get_by_text("Nobody has shared a chat with you.")).to_be_visible()
    assert third.goto(address).status == 404
    page.get_by_role("button", name="Stop sharing").click()
    expect(page.get_by_text("Only you can read this chat.")).to_be_visible()
    assert reader.goto(address).status == 404
