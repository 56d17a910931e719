"""The list of servers says what needs attention, and each server has a page of its own."""

import json

import lxml.html
import pytest

from glassdesk.features.policy.service import PolicyAdmin
from tests.support.in_process import add_server
from tests.support.pages import Pages

LIST = "/admin/servers"


@pytest.fixture
async def pages(raw, runtime):
    await add_server(runtime, "crm", raw)
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


def words_at(reply, path):
    return [" ".join(each.text_content().split()) for each in lxml.html.fromstring(reply.text).xpath(path)]


async def test_the_list_counts_the_tools_and_the_servers_page_names_them(pages):
    listing = await pages.get(LIST)
    (entry,) = words_at(listing, "//li[.//a[@href='/admin/servers/crm']]")
    assert entry.endswith("2 tools Up")
    assert words_at(listing, "//select") == []
    assert "Sample" not in words_at(listing, "//*[@class='badge']")
    assert words_at(await pages.get(f"{LIST}/crm"), "//*[@id='tools']//code") == ["read", "write"]
    assert (await pages.get(f"{LIST}/gone")).status_code == 404


async def test_a_tools_form_has_no_words_of_its_schema(pages):
    form = await pages.get("/admin/server/try?server=mailer&tool=send_mail")

    assert "Names of files, or ids of results" in form.text
    assert "maxItems" not in form.text


async def test_a_server_that_fails_is_not_reported_as_added(pages, raw):
    servers = {"Sales #1?": {"command": "no-such-command"}, "erp": raw.config}
    reply = await (await pages.form(LIST, "/preview")).send(config=json.dumps({"mcpServers": servers}))

    assert words_at(reply, "//*[@role='status']") == ["Added: erp."]
    (error,) = words_at(reply, "//*[@role='alert']")
    assert error.startswith("Sales #1? is saved, but does not work: the command no-such-command")
    (address,) = lxml.html.fromstring(reply.text).xpath("//a[.='Sales #1?']/@href")
    assert words_at(await pages.get(address), "//*[@id='state']")[0].startswith("Down the command no-such-command")


@pytest.mark.parametrize("page", [LIST, f"{LIST}/crm"])
async def test_a_switch_stays_on_its_page_and_is_renewed_together_with_the_state(pages, page):
    reply = await (await pages.form(page, "/crm/switch")).send(enabled=None)
    assert reply.headers["location"] == page

    (switch,) = lxml.html.fromstring((await pages.get(page)).text).xpath("//*[@id='switch-crm']")
    (renewed,) = switch.xpath("ancestor::*[@data-live]")
    assert not switch.checked
    assert renewed.xpath(".//*[@class='badge off']/text()") == ["Off"]


async def test_a_freeze_shows_on_both_pages(pages, runtime):
    for is_frozen in (True, False):
        await runtime.service(PolicyAdmin).change_controls({"frozen": is_frozen})
        for page in (LIST, f"{LIST}/crm"):
            assert ("All changes are frozen" in (await pages.get(page)).text) is is_frozen
