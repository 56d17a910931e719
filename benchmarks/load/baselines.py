"""The two baselines, each behind a Socket.IO server. They store nothing, and check nothing."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack

import psutil
import socketio
import uvicorn

from benchmarks.load.chats import Chat
from tests.support.loopback import eventually, free_port, listens

PLAIN, RAW = "Plain create_agent", "Raw SDKs"


class Baseline:
    def __init__(self, name, stand_ins):
        self.name, self.port = name, free_port()
        arguments = [name, str(self.port), stand_ins.model_url, f"{stand_ins.mcp_url}/shop"]
        self.process = psutil.Popen([sys.executable, "-m", "benchmarks.load.baselines", *arguments])
        eventually(lambda: listens(self.port))

    def stop(self):
        self.process.kill()

    async def sign_up(self, count):
        """It has no accounts."""

    async def chat(self, user=0):
        return await BaselineChat().open(f"http://127.0.0.1:{self.port}")


class BaselineChat(Chat):
    async def open(self, url):
        self.socket.on("token", lambda token: self.heard(self.text + token))
        self.socket.on("done", self.ended)
        await self.socket.connect(url, transports=["websocket"], wait_timeout=60)
        return self

    async def send(self, text):
        await self.socket.emit("ask", text)


async def plain(model_url, mcp_url, stack):
    """With the adapters' defaults, which open a session for each call."""
    from langchain.agents import create_agent
    from langchain_mcp_adapters.client import MultiServerMCPClient
    from langchain_openai import ChatOpenAI

    tools = await MultiServerMCPClient({"shop": {"url": mcp_url, "transport": "streamable_http"}}).get_tools()
    agent = create_agent(ChatOpenAI(model="scripted", base_url=model_url, api_key="none"), tools)

    async def answer(messages):
        async for chunk, facts in agent.astream({"messages": messages}, stream_mode="messages"):
            if facts["langgraph_node"] == "model":
                yield chunk.text

    return answer


async def raw(model_url, mcp_url, stack):
    from mcp import ClientSession
    from mcp.client.streamable_http import streamable_http_client
    from openai import AsyncOpenAI

    read, write, _id = await stack.enter_async_context(streamable_http_client(mcp_url))
    await (session := await stack.enter_async_context(ClientSession(read, write))).initialize()
    listed, create = (
        (await session.list_tools()).tools,
        AsyncOpenAI(base_url=model_url, api_key="none").chat.completions.create,
    )
    tools = [{"type": "function", "function": {"name": each.name, "parameters": each.inputSchema}} for each in listed]

    async def deltas(messages):
        async for chunk in await create(model="scripted", messages=messages, tools=tools, stream=True):
            for choice in chunk.choices:
                yield choice.delta

    async def answer(messages):
        (call,) = [call async for delta in deltas(messages) for call in delta.tool_calls or ()]
        result = await session.call_tool(call.function.name, json.loads(call.function.arguments))
        asked = {"role": "assistant", "tool_calls": [call.model_dump()]}
        async for delta in deltas(
            [*messages, asked, {"role": "tool", "tool_call_id": call.id, "content": result.content[0].text}]
        ):
            yield delta.content

    return answer


async def main(name, port, model_url, mcp_url):
    server = socketio.AsyncServer(async_mode="asgi")
    async with AsyncExitStack() as stack:
        answer = await {PLAIN: plain, RAW: raw}[name](model_url, mcp_url, stack)

        @server.event
        async def ask(socket_id, text):
            async for token in answer([{"role": "user", "content": text}]):
                if token:
                    await server.emit("token", token, to=socket_id)
            await server.emit("done", to=socket_id)

        await uvicorn.Server(
            uvicorn.Config(socketio.ASGIApp(server), "127.0.0.1", int(port), log_level="error")
        ).serve()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
