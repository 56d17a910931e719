"""Uses /mcp with the client of mcp 2.x, in the environment in .venv/outside, and prints what it saw as JSON."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client


async def use(url, authorization, uri, mode):
    seen = {"progress": []}

    async def note(progress, total, message):
        seen["progress"].append(progress)

    async with (
        httpx2.AsyncClient(headers={"Authorization": authorization}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        seen["revision"] = client.protocol_version
        seen["tools"] = [tool.model_dump() for tool in (await client.list_tools()).tools]
        read = await client.call_tool("orders__get_order_details", {"order_id": "ORD-123456"}, progress_callback=note)
        seen["read"] = read.content[0].text
        write = await client.call_tool("inventory__deduct_stock", {"product_id": "A001", "quantity": 2})
        stopped = await client.call_tool("cancel_run", {"run_id": write.structured_content["run_id"]})
        seen["write"] = [write.structured_content["status"], stopped.structured_content["status"]]
        seen["unknown_tool_is_error"] = (await client.call_tool("nothing", {})).is_error
        prompt = (await client.list_prompts()).prompts[0]
        seen["prompt"] = (await client.get_prompt(prompt.name)).messages[0].content.text
        seen["resources"] = (await client.list_resources()).resources
        seen["file"] = (await client.read_resource(uri)).contents[0].blob
        try:
            await client.read_resource(f"{uri}0")
        except MCPError as error:
            seen["no_file"] = error.message
        if mode != "legacy":
            async with client.listen(tools_list_changed=True) as changes:
                assert [change async for change in changes] == []
    return seen


print(json.dumps({mode: asyncio.run(use(*sys.argv[1:], mode)) for mode in ("legacy", "2026-07-28", "auto")}))
