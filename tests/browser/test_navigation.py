"""The sidebar, the chat's menu and the first screen, as a new admin and a member meet them."""

import re

from playwright.sync_api import expect

from tests.browser.conftest import signed_in
from tests.support.browser import card, go_to, mode_that_is_on, open_sidebar, ready, say, switch_on
from tests.support.scripted_model import DEDUCT

PHONE = {"width": 390, "height": 800}


def test_a_new_admin_follows_the_checklist_and_puts_it_away(desk, page, admin_page):
    admin_page.goto(desk.url)
    expect(admin_page.get_by_role("heading", name="What would you like to get done?")).to_be_visible()
    expect(admin_page.get_by_role("button", name="Apply a price list Many changes with one approval")).to_be_visible()
    expect(page.locator("#gd-setup")).to_have_count(0)
    reminder = admin_page.locator("#gd-setup")
    expect(reminder).to_contain_text("2 of 6 done")

    (other := admin_page.context.new_page()).goto(desk.url)
    go_to(other, "Admin", "Checklist")
    expect(other.locator("#gd-links [aria-current]")).to_have_text("Checklist")
    expect(other.locator("li:has(.is-done) strong")).to_have_text(["Connect a model", "Add your colleagues"])
    other.get_by_role("button", name="Put it away").click()
    expect(reminder).to_have_count(0)
    other.get_by_role("button", name="Bring it back").click()
    expect(reminder).to_be_visible()


def test_on_a_phone_the_drawer_leads_everywhere_and_a_mode_stays_in_sight(desk, user, new_page, model):
    page = signed_in(new_page(timezone_id="Asia/Tokyo"), desk, user.name)
    page.set_viewport_size(PHONE)
    page.goto(desk.url)
    switch_on(page, "Rehearsal")
    page.get_by_role("button", name="Turn off Rehearsal").click()
    expect(mode_that_is_on(page, "Rehearsal")).to_have_count(0)
    model.play(DEDUCT, "Done.")
    say(page, "Take 2")
    expect(card(page)).to_contain_text(re.compile(r"Open until [\d :-]+ JST"))

    targets = page.locator("#header").locator("a:visible, summary, button[aria-label]:visible").all()
    boxes = [target.bounding_box() for target in targets]
    assert len({box["y"] for box in boxes}) == 1
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44

    go_to(page, "Memories", "Inbox")
    expect(page.locator(".gd-card")).to_contain_text(re.compile(r"Open until [\d :-]+ JST"))
    open_sidebar(page).locator(".gd-menu summary").click()
    page.get_by_role("button", name="Dark").click()
    expect(page.locator("html.dark")).to_be_visible()
    go_to(page, "Chat")
    expect(ready(page).locator("html.dark")).to_be_visible()
