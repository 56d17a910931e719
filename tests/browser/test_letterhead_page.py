"""An admin uploads the letterhead, downloads it and deletes it."""

from playwright.sync_api import expect

from tests.support.letterheads import make_letterhead


def test_a_letterhead_is_uploaded_and_deleted_and_a_bad_one_is_explained(admin_page, desk):
    def send(content):
        admin_page.set_input_files(
            "input[type=file]", {"name": "Acme.docx", "mimeType": "text/plain", "buffer": content}
        )
        admin_page.get_by_role("button", name="Save").click()

    admin_page.goto(f"{desk.url}/admin/letterhead")
    send(b"Only words")
    expect(admin_page.locator("#messages")).to_contain_text("no Word document")
    content = make_letterhead()
    send(content)
    with admin_page.expect_download() as download:
        admin_page.get_by_role("link", name="Acme.docx").click()
    assert download.value.path().read_bytes() == content

    admin_page.once("dialog", lambda dialog: dialog.accept())
    admin_page.get_by_role("button", name="Delete").click()
    expect(admin_page.locator("#letterhead")).to_contain_text("There is no letterhead.")
