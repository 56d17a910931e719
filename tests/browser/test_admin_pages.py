import json
import re

from playwright.sync_api import expect

from tests.support.browser import answers, go_to, open_sidebar, say, sign_in, steps
from tests.support.built_in import built_in_servers
from tests.support.scripted_model import LOOK_UP, Pause


def entry(page, name):
    return page.locator("li", has=page.get_by_role("switch", name=name))


def test_a_switch_stops_another_users_running_turn_and_their_chat_says_so(desk, admin_page, page, model):
    model.play([pause := Pause(), LOOK_UP], "I cannot.")
    say(page, "Where is my order?")
    pause.wait()

    admin_page.goto(desk.url)
    go_to(admin_page, "Admin", "Servers")
    expect(admin_page.get_by_role("switch")).to_have_count(4 + len(built_in_servers()))
    orders = entry(admin_page, "orders")
    expect(orders.get_by_text("Up", exact=True)).to_be_visible()
    expect(orders).to_contain_text(re.compile(r"\d+ tools"))
    orders.get_by_role("switch").click()
    expect(orders.get_by_text("Off", exact=True)).to_be_visible()
    pause.release()

    expect(page.locator("#gd-notices")).to_contain_text("Orders is switched off")
    expect(steps(page)).to_contain_text("not allowed")
    expect(answers(page)).to_have_text(["I cannot."])
    orders.get_by_role("switch").press("Space")
    expect(page.locator("#gd-notices")).to_be_empty()


def test_a_server_is_added_seen_to_be_down_and_removed(desk, admin_page, page):
    admin_page.goto(f"{desk.url}/admin/servers")
    box, add = admin_page.get_by_label("Paste the configuration"), admin_page.get_by_role("button", name="Add")
    box.fill("{oops")
    add.click()
    expect(admin_page.get_by_role("alert")).to_contain_text("not JSON")
    expect(box).to_have_value("{oops")

    box.fill(json.dumps({"mcpServers": {"Sales <EU> #1": {"command": "no-such-command"}}}))
    add.click()
    expect(admin_page.get_by_role("alert")).to_contain_text("does not work: the command no-such-command")
    expect(entry(admin_page, "Sales <EU> #1")).to_contain_text(re.compile(r"no-such-command.*Down", re.DOTALL))
    expect(page.locator("#gd-notices")).to_contain_text("Sales <EU> #1 is down")

    admin_page.on("dialog", lambda dialog: dialog.accept())
    admin_page.get_by_role("link", name="Sales <EU> #1").click()
    admin_page.get_by_role("button", name="Remove").click()
    expect(admin_page.get_by_role("switch")).to_have_count(4 + len(built_in_servers()))


def test_a_policy_is_set_beside_its_tool(desk, admin_page):
    admin_page.goto(f"{desk.url}/admin/servers/inventory")
    with admin_page.expect_response("**/policy"):
        admin_page.get_by_label("Policy for deduct_stock").select_option("Simulate")

    assert desk.admin.ok("GET", "/api/tools", q="deduct")[0]["policy"] == "mock"


def test_a_user_is_added_and_disabling_them_ends_their_open_chat(desk, admin_page, new_page):
    admin_page.goto(f"{desk.url}/admin/users")
    form = admin_page.locator("#new-user")
    form.get_by_label("Name").fill("aiko")
    form.get_by_label("Password").fill("her own password")
    form.get_by_label("Groups").fill("Sales, Finance")
    form.get_by_role("button").click()
    row = admin_page.locator("details", has_text="aiko")
    expect(row.locator(".badge")).to_have_text(["Finance", "Sales"])

    sign_in(page := new_page(), desk, "Aiko", "her own password")
    expect(open_sidebar(page).locator("a")).to_contain_text(["Inbox", "Account"])
    expect(page.locator("a[href*='/admin']")).to_have_count(0)
    row.get_by_text("Edit").click()
    row.get_by_label("Can sign in").uncheck()
    row.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Sign in to Glassdesk")).to_be_visible()


def test_an_uploaded_file_is_previewed_added_and_exported_without_its_secret(desk, admin_page, raw):
    servers = {"crm": raw.config | {"headers": {"X-Key": "do-not-show"}}, "orders": {"command": "gone"}, "bad": {}}
    admin_page.goto(f"{desk.url}/admin/servers")

    def upload():
        content = json.dumps({"servers": servers}).encode("utf-16")
        admin_page.get_by_label("Or choose").set_input_files({"name": "mcp.json", "mimeType": "", "buffer": content})

    upload()
    admin_page.get_by_role("button", name="Preview").click()
    expect(admin_page.locator("#preview .badge")).to_have_text(
        ["New", "Replaces the one of this name", "Cannot be added"]
    )
    assert len(desk.admin.ok("GET", "/api/servers")) == 4 + len(built_in_servers())

    del servers["orders"], servers["bad"]
    upload()
    admin_page.get_by_role("button", name="Add", exact=True).click()
    expect(entry(admin_page, "crm")).to_contain_text(re.compile(r"2 tools\s+Up"))
    with admin_page.expect_download() as download:
        admin_page.get_by_role("link", name="Export").click()
    exported = json.loads(download.value.path().read_text())
    assert exported == {"mcpServers": {"crm": raw.config | {"headers": {"X-Key": "<secret>"}}}}


def test_a_server_is_tested_added_and_edited_by_form(desk, admin_page, user, raw):
    admin_page.goto(f"{desk.url}/admin/server")
    admin_page.get_by_label("Name", exact=True).fill("crm")
    admin_page.get_by_role("textbox", name="Address").fill("http://127.0.0.1:9/mcp")
    admin_page.get_by_label("Headers").fill("Authorization: Bearer do-not-show")
    admin_page.get_by_role("button", name="Test").click()
    expect(admin_page.get_by_role("alert")).to_contain_text("cannot be reached")
    admin_page.get_by_role("textbox", name="Address").fill(raw.config["url"])
    admin_page.get_by_role("button", name="Test").click()
    expect(admin_page.get_by_role("status")).to_contain_text("2 tools")
    admin_page.get_by_role("button", name="Save").click()

    expect(admin_page.locator("#state")).to_contain_text(re.compile(r"Up.*answers in \d+ ms", re.DOTALL))
    admin_page.get_by_role("link", name="Edit").click()
    expect(admin_page.get_by_label("Headers")).to_have_value("Authorization: <secret>\n")
    admin_page.get_by_label("Who gets it").select_option("Chosen users and groups")
    admin_page.get_by_label("Users, with").fill(user.name.upper())
    admin_page.get_by_role("button", name="Save").click()
    expect(admin_page.locator("#state")).to_contain_text(f"For {user.name}")
    user.call("crm", "read")
    assert (raw.calls, desk.admin.tools("crm")) == ([("read", "Bearer do-not-show")], [])


def test_a_tool_is_tried_from_its_form_and_a_write_still_asks(desk, admin_page):
    admin_page.goto(f"{desk.url}/admin/servers/inventory")
    admin_page.get_by_role("link", name="Try deduct_stock").click()
    admin_page.get_by_label("Product id").fill("A001")
    admin_page.get_by_label("Quantity").fill("2")
    admin_page.get_by_role("button", name="Run").click()
    expect(admin_page.locator("#outcome")).to_contain_text("waiting for approval")
    assert desk.stock() == 8

    admin_page.get_by_role("button", name="Approve").click()
    expect(admin_page.locator("#outcome pre")).to_contain_text('"remaining_stock": 6')
    assert desk.admin.ok("GET", "/api/audit", tool="deduct_stock")[0]["caller"] == "admin"
