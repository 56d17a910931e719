"""What is made of the hints that a server gives, and of those that it leaves out."""

import pytest

from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.gate.request import Call
from glassdesk.store import pins
from glassdesk.toolbox.mcp import synthetic_tools
from glassdesk.toolbox.mcp.listing import Listing, Resource, as_tool
from tests.support.in_process import add_server
from tests.support.pages import Pages
from tests.support.raw_server import tool

ONLY_READS = {"readOnlyHint": True}


@pytest.mark.parametrize(
    ("hints", "untrusted", "outside"),
    [
        (ONLY_READS, True, True),
        (ONLY_READS | {"openWorldHint": None}, True, True),
        (ONLY_READS | {"openWorldHint": True}, True, True),
        (ONLY_READS | {"openWorldHint": False}, False, False),
    ],
)
def test_a_missing_open_world_hint_is_true(hints, untrusted, outside):
    reader = as_tool("mail", tool("read", annotations=hints))
    assert (reader.untrusted, reader.outside) == (untrusted, outside)


def test_vouching_for_results_changes_no_pin_and_leaves_the_tool_an_outside_service():
    plain = as_tool("world", tool("read", annotations=ONLY_READS))
    vouched = as_tool("world", tool("read", annotations=ONLY_READS, _meta={"glassdesk/untrusted": False}))
    assert (vouched.untrusted, vouched.outside) == (False, True)
    assert pins.version_of(vouched) == pins.version_of(plain)


@pytest.mark.parametrize(
    ("tools", "untrusted"),
    [([], True), ([tool("read"), tool("mail", annotations=ONLY_READS)], True), ([tool("read")], False)],
)
def test_resources_are_as_trusted_as_the_readers_of_their_server(tools, untrusted):
    listing = Listing([as_tool("mail", each) for each in tools], [Resource(uri="mail://1")], reads_resources=True)
    offered = {each.name: each for each in synthetic_tools.tools_with(listing, "mail", gives_links=False)}
    assert offered[synthetic_tools.READ_RESOURCE].untrusted is untrusted


async def test_an_allowed_write_asks_after_a_reader_that_declares_only_that_it_reads(runtime, admin, raw, till):
    raw.replies["tools/list"] = {"tools": [tool("read_mail", annotations=ONLY_READS)]}
    await add_server(runtime, "mail", raw)
    await till.set("pay", policy="allow")

    read = await runtime.sessions.start_call(admin, Call("mail", "read_mail", {}), caller="api")
    await read.settled()
    pay = Call("till", "pay", {"amount": 1})
    paying = await runtime.sessions.start_call(admin, pay, caller="api", thread_id=read.ctx.thread_id)
    await paying.settled()

    assert (await runtime.sessions.report(admin, paying.id)).status == "waiting"
    assert till.payments == []


@pytest.mark.slow
async def test_no_bundled_tool_is_untrusted_and_the_weather_is_an_outside_service(running):
    async with running(demo=True) as runtime:
        await runtime.toolbox.settled(seconds=60)
        bundled = [each for each in runtime.toolbox.tools(None) if each.definition]
    assert [each.name for each in bundled if each.untrusted] == []
    assert [each.name for each in bundled if each.outside] == ["get_weather"]


async def test_a_tool_without_hints_is_untrusted_once_an_admin_says_that_it_only_reads(raw, runtime):
    raw.replies["tools/list"] = {"tools": [tool("fetch", annotations=None)]}
    await add_server(runtime, "web", raw)
    assert (await runtime.service(PolicyAdmin).change_tool("web", "fetch", {"effect": "read"})).tool.untrusted
    assert not (await runtime.service(PolicyAdmin).change_tool("web", "fetch", {"untrusted": False})).tool.untrusted


async def test_an_admin_vouches_for_a_whole_server_on_its_page(raw, runtime):
    raw.replies["tools/list"] = {"tools": [tool("read", annotations=ONLY_READS)]}
    await add_server(runtime, "erp", raw)
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        for ticked, untrusted in [("on", False), (None, True)]:
            form = await pages.form("/admin/servers/erp", "/erp/trust")
            assert "trusted" in form.element.inputs
            await form.send(trusted=ticked)
            assert (await runtime.service(PolicyAdmin).look_up_tool("erp", "read")).tool.untrusted is untrusted
