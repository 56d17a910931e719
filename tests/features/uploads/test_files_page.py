"""The page of files shows a user's uploads and unsent mail, and deletes them."""

import lxml.html
import pytest

from glassdesk.core.uploads import Spelling
from glassdesk.features.mail.message import MailMessage
from glassdesk.features.mail.service import Mail
from glassdesk.features.uploads.service import Uploads
from tests.support.in_process import use
from tests.support.pages import Pages
from tests.support.samples import SALES


async def entries_on(pages):
    page = lxml.html.fromstring((await pages.get("/files")).raise_for_status().text)
    return [" ".join(entry.text_content().split()) for entry in page.xpath("//*[@id='files']//details")]


async def test_an_upload_and_an_unsent_mail_are_shown_to_their_user_until_they_are_deleted(runtime):
    async with Pages(runtime) as pages, Pages(runtime) as others:
        await pages.sign_in_as_new_admin("zoe")
        await others.sign_in_as_new_admin("ada")
        stored = await runtime.service(Uploads).add(pages.user, "Sales.csv", SALES.encode(), Spelling())
        message = MailMessage(None, "zoe", ["bo@example.com"], [], "Figures", "They are <b>up</b>.")
        await runtime.service(Mail).add_to_outbox(pages.user, message, ["May.pdf"], b"As it would be sent")

        upload, mail = await entries_on(pages)
        assert upload.startswith("Sales.csv")
        assert "sales Rows: 6 · Apply as changes… order_id" in upload
        assert mail.startswith("Figures")
        assert "To bo@example.com They are <b>up</b>. May.pdf" in mail
        assert await entries_on(others) == []

        await (await pages.form("/files", f"/files/{stored.id}/delete")).send()
        assert await entries_on(pages) == [mail]
        await (await pages.form("/files", "/files/outbox/")).send()
        assert await entries_on(pages) == []


@pytest.mark.slow
async def test_the_files_that_tools_made_are_listed_for_their_user(runtime):
    async with Pages(runtime) as pages, Pages(runtime) as others:
        await pages.sign_in_as_new_admin("zoe")
        await others.sign_in_as_new_admin("ada")
        await use(runtime, "data", "query", sql="SELECT 1")
        (file,) = (await use(runtime, "reports", "make_report", title="May", markdown="It went well.")).files

        listed = lxml.html.fromstring((await pages.get("/files")).text).xpath("//a[@download]/@href")
        assert listed == [f"/api/files/{file.id}"]
        assert file.id not in (await others.get("/files")).text
