"""The assistants page keeps a name as it was typed, and takes only tools that exist."""

import html

import pytest

from glassdesk.runtime.assistants import Assistants
from tests.support.in_process import add_server
from tests.support.pages import Pages

PAGE = "/admin/assistants"


@pytest.fixture
async def pages(raw, runtime):
    await add_server(runtime, "orders", raw)
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


async def add(pages, name="Helper", **fields):
    form = next(form for form in await pages.forms(PAGE) if "is_new" in form.fields)
    reply = await form.send(name=name, instructions="Help.", **fields)
    return reply.status_code, html.unescape(reply.text)


async def test_a_name_keeps_its_capitals_and_is_taken_only_once(pages, runtime):
    for name in ("HR Helper", "ERP", "McKay"):
        await add(pages, name)
    assert {each.title for each in runtime.service(Assistants).made.values()} == {"HR Helper", "ERP", "McKay"}
    assert (await add(pages, "hr helper"))[0] == 409
    assert "beginning with a letter" in (await add(pages, "1st line"))[1]


async def test_tools_are_spelt_as_their_servers_do_and_unknown_ones_are_refused(pages, runtime):
    status, text = await add(pages, tools="Memories, ordrs")
    assert (status, "no server or tool named ordrs. Did you mean orders?" in text) == (422, True)
    assert "Did you mean orders.write?" in (await add(pages, tools="write"))[1]
    assert runtime.service(Assistants).made == {}

    await add(pages, tools="Memories、Orders · Read, Orders.w*")
    assert runtime.service(Assistants).named("Helper").tools == ["memories", "orders.read", "orders.w*"]

    await runtime.toolbox.remove("orders")
    assert "no server has them: orders.read, orders.w*" in (await pages.get(PAGE)).text
    form = next(form for form in await pages.forms(PAGE) if form.fields.get("name") == "Helper")
    assert (await form.send(description="It can still be edited.")).status_code == 200
