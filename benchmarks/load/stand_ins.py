"""The scripted model and the MCP server, as one process on loopback: python -m benchmarks.load.stand_ins PORT PORT.

The model calls one tool, and then answers in 200 tokens. It takes no time, unless the message says "slowly".
"""

import asyncio
import json
import logging
import sys
from collections import Counter
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from itertools import product

import psutil
import uvicorn
from aiohttp import web
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from tests.support.loopback import eventually, free_port, listens

QUESTION = "What is the status of order ORD-123456?"
ORDER = {"order_id": "ORD-123456", "status": "DELIVERED", "total": 299.99, "placed": "2024-05-15T10:30:00Z"}
WORDS = ["".join(letters) for letters in product("bdfgklmnprst", "aeiou", "lmnr")]
TOKENS = ["Order", " ORD-123456", " came", " to", " 299.99", *(f" {word}" for word in WORDS[:195])]
ANSWER = "".join(TOKENS)
SLOW_RATE = 50

payments = Counter()


@dataclass(frozen=True)
class StandIns:
    model_url: str
    mcp_url: str


@contextmanager
def running():
    ports = free_port(), free_port()
    process = psutil.Popen([sys.executable, "-m", "benchmarks.load.stand_ins", *map(str, ports)])
    try:
        eventually(lambda: all(map(listens, ports)))
        yield StandIns(f"http://127.0.0.1:{ports[0]}/v1", f"http://127.0.0.1:{ports[1]}")
    finally:
        process.kill()


def _event(delta=None, finish=None, **more):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    chunk = {"id": "s", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": choices}
    return f"data: {json.dumps(chunk | more)}\n\n".encode()


_TOKEN_EVENTS = [_event({"content": token}) for token in TOKENS]


async def _complete(request):
    body = await request.json()
    asked = str(next(each["content"] for each in reversed(body["messages"]) if each["role"] == "user"))
    wanted, arguments = ("pay", {"invoice": asked.split()[1]}) if asked.startswith("Pay ") else ("get_order", None)
    names = [name for tool in body.get("tools") or () if (name := tool["function"]["name"]).endswith(wanted)]
    await (reply := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(request)
    await reply.write(_event({"role": "assistant", "content": ""}))
    if names and body["messages"][-1]["role"] != "tool":
        function = {"name": names[0], "arguments": json.dumps(arguments or {"order_id": ORDER["order_id"]})}
        await reply.write(_event({"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]}))
        await reply.write(_event({}, "tool_calls"))
    else:
        began = asyncio.get_running_loop().time()
        # Without the tool's result, the answer is a wrong one, which every benchmark takes for a fault.
        last = body["messages"][-1]
        has_result = last["role"] == "tool" and ("Paid." if arguments else ORDER["status"]) in str(last["content"])
        is_summary = str(body["messages"][0]["content"]).startswith("Summarise")
        for place, event in enumerate(_TOKEN_EVENTS if has_result or is_summary else _TOKEN_EVENTS[:1]):
            if "slowly" in asked and names:
                await asyncio.sleep(began + place / SLOW_RATE - asyncio.get_running_loop().time())
            await reply.write(event)
        await reply.write(_event({}, "stop"))
    await reply.write(_event(usage={"prompt_tokens": 100, "completion_tokens": 200, "total_tokens": 300}))
    await reply.write_eof(b"data: [DONE]\n\n")
    return reply


async def _models(request):
    return web.json_response({"object": "list", "data": [{"id": "scripted", "object": "model"}]})


async def _payments(request):
    return web.json_response(payments)


def _tool(name, description, argument, reads=True):
    schema = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    hints = types.ToolAnnotations(readOnlyHint=reads, openWorldHint=False)
    return types.Tool(name=name, description=description, inputSchema=schema, annotations=hints)


def _mcp(tools):
    server = Server("shop")

    @server.list_tools()
    async def list_tools():
        return tools

    @server.call_tool(validate_input=False)
    async def call_tool(name, arguments):
        if name == "pay":
            payments[arguments["invoice"]] += 1
            await asyncio.sleep(0.2)
        return [types.TextContent(type="text", text="Paid." if name == "pay" else json.dumps(ORDER))]

    return StreamableHTTPSessionManager(server)


@asynccontextmanager
async def _model(port):
    app = web.Application(client_max_size=2**26)
    app.add_routes([web.post("/v1/chat/completions", _complete), web.get("/v1/models", _models)])
    app.add_routes([web.get("/v1/payments", _payments)])
    await (runner := web.AppRunner(app, access_log=None, handler_cancellation=True)).setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start()
    yield


async def main(model_port, mcp_port):
    order = _tool("get_order", "The status and total of an order.", "order_id")
    others = [
        _tool(f"find_{a}_{b}", f"Finds each {a} of a {b}, by its name.", "name") for a, b in product(WORDS, WORDS[:5])
    ]
    servers = {
        "/shop": _mcp([order]),
        "/large": _mcp([order, *others[:999]]),
        "/bank": _mcp([_tool("pay", "Pays an invoice.", "invoice", reads=False)]),
    }

    async def app(scope, receive, send):
        await servers[scope["path"]].handle_request(scope, receive, send)

    config = uvicorn.Config(app, "127.0.0.1", mcp_port, lifespan="off", log_level="critical")
    async with _model(model_port), servers["/shop"].run(), servers["/large"].run(), servers["/bank"].run():
        await uvicorn.Server(config).serve()


if __name__ == "__main__":
    logging.disable()  # the SDK logs a traceback for each client that goes away
    asyncio.run(main(*map(int, sys.argv[1:])))
