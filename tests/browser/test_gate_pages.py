"""The admin's pages for policy, controls, the audit log and the overview."""

import csv

from playwright.sync_api import expect

from tests.support.browser import go_to
from tests.support.desk import result


def test_a_rule_is_added_by_form_and_the_page_says_which_wins(desk, admin_page, user):
    admin_page.goto(f"{desk.url}/admin/policy")
    form, check = admin_page.locator("#new-rule"), admin_page.locator("#check")
    form.get_by_label("Tool").select_option("Inventory · Deduct stock")
    form.get_by_label("When the argument").fill("quantity")
    form.get_by_label("Value").first.fill("5")
    form.get_by_label("Approvers' group").fill("Finance")
    form.get_by_role("button", name="Add rule").click()
    expect(admin_page.locator("#rules summary")).to_contain_text("when quantity is above 5")
    admin_page.set_viewport_size({"width": 375, "height": 800})
    assert admin_page.get_by_text("when quantity is above 5").bounding_box()["width"] > 200

    check.get_by_label("User").select_option(user.name)
    check.get_by_label("Tool").select_option("Inventory · Deduct stock")
    # With no quantity yet, the rule wins. In this order each check changes what is shown.
    for quantity, words in (("5", "The default for writes holds"), ("6", "Ask someone from Finance Rule 1 wins")):
        check.get_by_label("Product id").fill("A001")
        check.get_by_label("Quantity").fill(quantity)
        check.get_by_role("button", name="Check").click()
        expect(check.get_by_role("status")).to_contain_text(words)


def test_a_limit_and_the_freeze_are_set_by_form_and_hold(desk, admin_page, page, user):
    desk.admin.set_tool("inventory", "deduct_stock", policy="allow")
    admin_page.goto(f"{desk.url}/admin/servers/inventory")
    admin_page.get_by_role("link", name="Settings of deduct_stock").click()
    admin_page.get_by_label("Add up this argument").fill("quantity")
    admin_page.get_by_label("To at most").fill("1")
    admin_page.get_by_role("button", name="Save").click()
    expect(admin_page.get_by_role("status")).to_be_visible()
    assert "daily limit" in result(user.call("inventory", "deduct_stock", product_id="A001", quantity=2))

    go_to(admin_page, "Controls")
    admin_page.get_by_label("Tokens a day").fill("5000")
    admin_page.get_by_role("switch", name="Freeze all changes").click()
    expect(page.locator("#gd-notices")).to_contain_text("frozen all changes")
    expect(admin_page.locator("#switch-frozen[checked]")).to_be_visible()
    expect(admin_page.get_by_label("Tokens a day")).to_have_value("5000")
    assert "frozen" in result(user.call("inventory", "deduct_stock", product_id="A001", quantity=1))


def test_the_audit_page_filters_and_exports_and_the_overview_counts(desk, admin_page, user):
    user.call("orders", "get_order_details", order_id="<i>x</i>")
    user.call("inventory", "get_product_stock", product_id="A001")
    admin_page.goto(f"{desk.url}/admin/audit")
    admin_page.get_by_label("User").fill(user.name)
    admin_page.get_by_label("Tool").fill("Get order details")
    admin_page.get_by_label("Outcome").select_option("failed")
    admin_page.get_by_role("button", name="Filter").click()
    expect(admin_page.locator("#entries > details > summary")).to_contain_text(["Get order details"])
    admin_page.locator("#entries > details > summary").click()
    expect(admin_page.locator("#entries .gd-value-fields").first.locator("> *")).to_have_text(["Order id", "<i>x</i>"])
    admin_page.get_by_text("As recorded").click()
    expect(admin_page.get_by_text('{"order_id": "<i>x</i>"}')).to_be_visible()

    with admin_page.expect_download() as download:
        admin_page.get_by_role("button", name="Export as CSV").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["user"], row["tool"], row["status"]) == (user.name, "get_order_details", "error")

    go_to(admin_page, "Overview")
    expect(admin_page.get_by_role("row", name="Inventory · Get product stock")).to_be_visible()
