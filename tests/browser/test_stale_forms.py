from playwright.sync_api import expect


def test_a_stale_form_says_what_changed_keeps_what_was_typed_and_can_then_be_saved(desk, admin_page, user):
    admin_page.goto(f"{desk.url}/admin/users")
    row = admin_page.locator("details", has_text=user.name)
    row.get_by_text("Edit").click()
    row.get_by_label("Groups").fill("Sales")
    admin_page.locator("#new-user").get_by_label("Name").fill("half typed")
    desk.admin.ok("PATCH", f"/api/users/{user.name}", {"disabled": True})

    row.get_by_role("button", name="Save").click()
    expect(admin_page.get_by_role("alert")).to_contain_text("edited elsewhere after the page was loaded")
    expect(row.locator(".meanwhile")).to_have_text(["Changed elsewhere to: No"])
    expect(row.get_by_label("Can sign in")).not_to_be_checked()
    expect(row.get_by_label("Groups")).to_have_value("Sales")

    row.get_by_role("button", name="Save").click()
    expect(row.locator(".badge")).to_have_text(["Disabled", "Sales"])
    expect(admin_page.locator("#new-user").get_by_label("Name")).to_have_value("half typed")


def test_a_live_page_renews_a_switch_together_with_its_version(desk, admin_page):
    admin_page.goto(f"{desk.url}/admin/servers")
    switch = admin_page.get_by_role("switch", name="orders")
    desk.admin.switch("orders", False)
    expect(switch).not_to_be_checked()

    with admin_page.expect_response("**/switch") as reply:
        switch.click()
    assert reply.value.status == 303
