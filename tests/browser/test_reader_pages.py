"""An admin adds a server that sets no hints, confirms its reads, and corrects a reader."""

import json

from playwright.sync_api import expect

from tests.support.shapes import Xero


def test_an_admin_confirms_the_reads_and_corrects_a_reader(desk, admin_page):
    page = admin_page
    with Xero() as xero:
        page.goto(f"{desk.url}/admin/servers")
        page.locator("#add textarea").fill(json.dumps({"mcpServers": {"xero": xero.config}}))
        page.get_by_role("button", name="Add", exact=True).click()
        page.locator("#servers").get_by_role("link", name="Review the suggestions").click()
        expect(page.get_by_label("list-items")).to_have_value("read")
        page.get_by_role("button", name="Confirm these choices").click()
        expect(page.get_by_role("heading", name="Xero", exact=True)).to_be_visible()
        expect(page.get_by_role("link", name="Review the suggestions")).to_have_count(0)

        page.locator("#actions").get_by_role("link", name="Preview and undo").click()
        expect(page.get_by_text("Its record is read with “List items”, by Item id.")).to_be_visible()
        page.get_by_role("link", name="Edit the preview and undo of update-item").click()
        page.get_by_text("Correct this").click()
        page.get_by_label("Cost", exact=True).fill("Purchase price")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Set by an admin")).to_be_visible()
        (saved,) = desk.admin.ok("GET", "/api/readers/xero")
        assert (saved["source"], saved["reader"]["fields"]) == ("admin", {"cost": "Purchase price"})

        page.get_by_text("Name a tool that takes it back").click()
        page.get_by_label("The tool that takes it back").select_option("update-item")
        page.locator("#inverse").get_by_role("button", name="Choose").click()
        expect(page.locator("#inverse").get_by_role("button", name="Save")).to_be_visible()
        page.locator("#inverse").get_by_role("button", name="Save").click()
        expect(page.get_by_text("It is undone with “Update item”.")).to_be_visible()
