import lxml.html
import pytest

from glassdesk.features.schedules.service import Schedules
from glassdesk.store.tables.base import now
from tests.features.schedules.conftest import Planner
from tests.support.pages import Pages
from tests.support.scripted_model import Call

DAY = f"{now().year + 1}-01-05"


@pytest.fixture
async def pages(runtime, till):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


async def only_schedule(pages):
    (schedule,) = await pages.runtime.service(Schedules).list_owned(pages.user)
    return schedule


async def test_a_schedule_is_made_approved_and_edited_on_its_pages(pages):
    entries = {"prompt": "Pay", "repeat": "once", "date": DAY, "report": "words", "condition": "Rent is due"}
    made = await (await pages.form("/schedules/new", "/new")).send(**entries, file0="rent-*.csv", approve="on")
    form = await pages.form(made.headers["location"] + "?tool=till__pay", "/approval")
    reply = await form.send(field0="", field1="landlord", field2="", vary0="on")
    assert reply.is_redirect
    schedule = await only_schedule(pages)
    assert (schedule.standing_approval.pinned, schedule.standing_approval.varying) == ({"to": "landlord"}, ["amount"])
    assert f"Once, on {DAY}, 08:00" in (await pages.get("/schedules")).text

    editing = await pages.form(f"/schedules/{schedule.id}/edit", "/edit")
    await editing.send()
    assert await only_schedule(pages) == schedule
    await editing.send(repeat="month", day="L", report="always", repeat0="on")
    edited = await only_schedule(pages)
    assert (edited.cron, edited.at, edited.condition, edited.may_repeat) == ("0 8 L * *", None, None, ["rent-*.csv"])
    assert not edited.standing_approval.has_lapsed
    assert (await editing.send(name="From a stale form")).status_code == 409


@pytest.mark.slow
async def test_the_inbox_card_of_a_scheduled_mail_names_the_schedule_and_opens_the_pdf(pages, model):
    planner = Planner(pages.runtime, pages.user)
    mail = Call("mailer__send_mail", to=["bo@example.com"], subject="Sales", body="See.", attachments=["Sales.pdf"])
    model.play(Call("reports__make_report", title="Sales", markdown="All is well."), mail)
    await planner.fire(await planner.add())

    inbox = lxml.html.fromstring((await pages.get("/inbox")).text)

    assert "From the schedule Check the till" in inbox.find_class("card-source")[0].text_content()
    (change_id,) = inbox.xpath("//gd-change/@data-id")
    record = lxml.html.fromstring((await pages.get(f"/changes/{change_id}/record")).text)
    (link,) = record.xpath("//a[text()='Sales.pdf']/@href")
    assert (await pages.get(link)).content.startswith(b"%PDF")
