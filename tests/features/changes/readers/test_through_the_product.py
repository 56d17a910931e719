"""A price list is previewed, applied and undone on a server of each shape, and on a real third-party server."""

import json

import pytest

from glassdesk.features.servers.service import ServerAdmin
from tests.support.desk import ROOT
from tests.support.in_process import add_server
from tests.support.shapes import SHAPES

pytestmark = pytest.mark.slow

FILESYSTEM = ROOT / ".venv/outside/node_modules/.bin/mcp-server-filesystem"


async def confirm_suggestions(runtime, server):
    server_admin = runtime.service(ServerAdmin)
    suggestions = server_admin.suggest_effects(await server_admin.read_access(server), server)
    await server_admin.confirm_effects(server, {each.tool.name: each.effect for each in suggestions})


@pytest.mark.parametrize("make", SHAPES)
async def test_a_price_list_is_previewed_applied_and_undone(runtime, erp, make):
    with make() as shape:
        await add_server(runtime, "shop", shape)
        await confirm_suggestions(runtime, "shop")
        first, edited, refused, edited_later, last = shape.ids
        table = [{"id": id, "name": shape.products[id]["name"], "cost": 20.1 + n} for n, id in enumerate(shape.ids)]
        change = await erp.propose(table, shape.arguments("{{id}}", "{{cost}}", "{{name}}"), f"shop__{shape.write}")
        rows = await change.rows()
        assert [float(row.fields[-1].now) for row in rows] == shape.costs()
        assert "Cable reel 1" in rows[0].name
        assert shape.ledger == []

        shape.edit(edited, 99.0)
        shape.locked.add(refused)
        await change.decide()
        refusal = "failed" if make.__name__ in ("Odoo", "Airtable") else "unconfirmed"
        assert await change.statuses() == ["applied", "stale", refusal, "applied", "applied"]
        assert sorted(shape.ledger) == [(first, 20.1), (edited_later, 23.1), (last, 24.1)]
        assert shape.costs() == [20.1, 99.0, 13.5, 23.1, 24.1]

        shape.edit(edited_later, 88.0)
        undo = await change.undo()
        await undo.decide()
        assert await change.statuses() == ["undone", "stale", refusal, "applied", "undone"]
        assert shape.costs() == [11.5, 99.0, 13.5, 88.0, 15.5]
        assert len(shape.ledger) == 5


@pytest.mark.skipif(not FILESYSTEM.exists(), reason="scripts/setup-outside has not been run")
async def test_files_are_previewed_written_and_put_back_on_server_filesystem(runtime, erp, tmp_path):
    folder = tmp_path / "letters"
    folder.mkdir()
    texts = ["Dear Ana,\r\n  日本語 \n\n", '{"path": "x", "content": "y"}', "", "\n", "Error: not found", "Edited"]
    files = [folder / f"{number}.txt" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text.encode())
    new_file = folder / "new.txt"
    config = {"command": str(FILESYSTEM), "args": [str(folder)]}
    await runtime.toolbox.add(json.dumps({"mcpServers": {"files": config}}).encode())

    table = [{"path": str(file), "text": f"New {file.stem}"} for file in [*files, new_file]]
    change = await erp.propose(table, {"path": "{{path}}", "content": "{{text}}"}, "files__write_file")
    assert [row.fields[0].now for row in await change.rows()] == [*texts, None]

    files[-1].write_text("By a colleague")
    await change.decide()
    assert await change.statuses() == [*["applied"] * 5, "stale", "applied"]

    await (await change.undo()).decide()
    assert await change.statuses() == [*["undone"] * 5, "stale", "applied"]
    assert [file.read_bytes().decode() for file in files] == [*texts[:-1], "By a colleague"]
    assert new_file.read_text() == "New new"
