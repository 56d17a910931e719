"""Tools keep what models are shown of them, what the gate goes by, and their pins."""

import sqlite3
from contextlib import closing

from tests.golden import product
from tests.golden.expected import assert_kept

WHY = (
    "Models read these words and schemas in this order, the gate goes by the flags, "
    "and routines and standing approvals hold the names, arguments and versions."
)
READER = {
    "name": "read_note",
    "title": "Read a note",
    "description": "Reads a note, メモ.",
    "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
    "outputSchema": {"type": "object"},
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}
UNDESCRIBED = {"name": "tidy", "inputSchema": {"type": "object"}}


def described(tools):
    """Gives three items for each tool, so that a diff shows which part has changed."""
    items = {}
    for tool in tools:
        facts = product.facts_of(tool)
        name = f"{facts.pop('server')}/{facts.pop('name')}"
        items[f"{name} description"] = facts.pop("description")
        items[f"{name} schema"] = facts.pop("schema")
        items[f"{name} flags"] = facts
    return items


async def test_built_in_tools_keep_their_order_and_definitions(tmp_path):
    async with product.started(tmp_path) as runtime:
        assert_kept("builtin_tools.json", described(product.builtin_tools(runtime)), WHY)


def test_the_tools_that_glassdesk_makes_for_a_server_keep_their_definitions():
    skills = [{"name": "Booking", "description": "Books a room."}]
    tools = [
        *product.tools_before_sign_in("signed_out"),
        *product.tools_of_mcp_server("trusted", [READER], has_resources=True, has_prompts=True),
        *product.tools_of_mcp_server("untrusted", [UNDESCRIBED], has_resources=True),
        *product.tools_of_mcp_server("with_links", [], gives_links=True),
        *product.tools_of_mcp_server("empty", []),
        product.tool_of_remote_agent("remote", "Front desk", "Helps guests, 受付.", skills),
    ]

    assert_kept("server_tools.json", described(tools), f"{WHY} A new pin withholds a tool.")


def test_the_sample_servers_keep_their_pins(desk):
    desk.admin.ok("GET", "/api/tools")  # which waits for the servers, and pins what they list
    query = """SELECT server || '/' || tool, digest FROM pins
        WHERE server IN ('inventory', 'orders', 'support', 'world') ORDER BY server, tool"""
    with closing(sqlite3.connect(desk.folder / "data" / "glassdesk.db")) as db:
        pins = dict(db.execute(query))

    why = "A new pin withholds the tool, stops the routines that call it and lapses their standing approvals."
    assert_kept("sample_pins.json", pins, why)
