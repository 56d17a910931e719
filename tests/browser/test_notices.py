"""From a notice's link, through the sign-in, to the approval."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import say, steps
from tests.support.desk import LARGE_DEDUCTIONS, PASSWORD
from tests.support.loopback import eventually
from tests.support.scripted_model import Call, echo
from tests.support.webhook import Webhook

ADDRESSES = "/api/groups/Finance/notifications"


def open_and_sign_in(page, size, link, name):
    page.set_viewport_size(size)
    page.goto(link)
    page.get_by_label("Name").fill(name)
    page.locator("#password").fill(PASSWORD)
    page.get_by_role("button", name="Sign In").click()
    return page


@pytest.mark.parametrize("width", [1280, 390])
def test_an_approver_follows_a_notice_to_the_card_and_a_third_user_reaches_nothing(
    desk, page, user, new_page, model, width
):
    size = {"width": width, "height": 844}
    page.set_viewport_size(size)
    desk.admin.add_rule(**LARGE_DEDUCTIONS)
    approver, third = desk.new_user(groups=["Finance"]), desk.new_user()
    deduct = Call("inventory__deduct_stock", product_id="A001", quantity=6)
    waiting = page.get_by_role("region", name="Waiting for approval")
    with Webhook() as hook:
        assert approver.put(ADDRESSES, json={"urls": [hook.address()]}).status_code == 403
        assert "s3cret" not in str(desk.admin.ok("PUT", ADDRESSES, {"urls": [hook.address()]}))
        model.play(deduct, echo, deduct, echo)
        say(page, "Take 6 of A001")
        expect(waiting).to_contain_text(f"Who can decide: {approver.name}")
        (notice,) = eventually(lambda: hook.received)
        desk.admin.ok("PUT", ADDRESSES, {"urls": []})
    link = notice["message"].split()[-1]
    assert "A001" not in str(notice)

    outsider = open_and_sign_in(new_page(), size, link, third.name)
    expect(outsider.get_by_role("alert")).to_have_text("There is no such approval.")
    outsider.goto(f"{desk.url}/inbox?card={link.rpartition('/')[2]}")
    expect(outsider.get_by_text("Nothing waits for you.")).to_be_visible()

    finance = open_and_sign_in(new_page(), size, link, approver.name)
    expect(finance.locator(".gd-card")).to_contain_text(f"{user.name} needs your approval")
    assert finance.evaluate("document.documentElement.scrollWidth") <= width
    finance.get_by_role("button", name="Approve").click()
    expect(steps(page)).to_contain_text(f"approved by {approver.name}")
    finance.goto(link)
    expect(finance.get_by_text(f"{approver.name} approved the request.")).to_be_visible()

    say(page, "Take 6 more")
    waiting.get_by_role("button", name="Withdraw the request").click()
    expect(steps(page).last).to_contain_text(f"withdrawn by {user.name}")
    assert desk.stock() == 2
