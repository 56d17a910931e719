"""Opens an MCP session on one of the four transports.

stdio and WebSocket are implemented here, since the SDK leaves a child's own children running, gives no way to read
its stderr, and drops a WebSocket at a message of 1 MB.
"""

from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
import httpx
from anyio.abc import TaskGroup
from langchain_mcp_adapters.sessions import create_session
from mcp import ClientSession, types
from mcp.shared.message import SessionMessage
from websockets import Subprotocol
from websockets.asyncio.client import connect

from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply, NotSent
from glassdesk.toolbox.config.server_config import ServerConfig, Transport
from glassdesk.toolbox.mcp import child, messages
from glassdesk.toolbox.mcp.channels import Channel
from glassdesk.toolbox.mcp.http import McpClient, OnFailure, ssl_context
from glassdesk.toolbox.mcp.large_arguments import LargeArguments
from glassdesk.toolbox.mcp.large_replies import LargeReplies
from glassdesk.toolbox.mcp.shared_process import SharedConfig
from glassdesk.toolbox.mcp.stateless import wire
from glassdesk.toolbox.mcp.stateless.http import Poster


@dataclass(frozen=True)
class TransportOptions:
    session_options: dict[str, Any]
    auth: httpx.Auth
    on_failure: OnFailure
    on_output: Callable[[str], None]  # takes each line of stderr, and each line that is not MCP
    on_subscribed: Callable[[], None]
    large_replies: LargeReplies
    large_arguments: LargeArguments


def open_session(
    config: ServerConfig, transport: Transport, options: TransportOptions, is_stateless: bool
) -> AbstractAsyncContextManager[ClientSession]:
    if isinstance(config, SharedConfig):
        return _over_shared_process(config, options)
    if transport == "stdio":
        return _over_stdio(config, options)
    if transport == "websocket":
        return _over_websocket(config, options)
    client = McpClient(
        config.headers,
        options.auth,
        options.on_failure,
        options.large_replies,
        options.large_arguments,
        is_streamable=transport == "http",
        is_stateless=is_stateless,
    )
    if is_stateless:
        return _over_stateless_http(config.url or "", client, options)
    connection: Any = {"transport": transport, "url": config.url, "session_kwargs": options.session_options}
    return create_session(connection | {"httpx_client_factory": lambda **_defaults: client})


@asynccontextmanager
async def _over_stdio(config: ServerConfig, options: TransportOptions) -> AsyncIterator[ClientSession]:
    async with (
        child.running(config, options.on_output) as process,
        _session_on(process.messages(), process.send, options) as session,
    ):
        yield session


@asynccontextmanager
async def _over_shared_process(config: SharedConfig, options: TransportOptions) -> AsyncIterator[ClientSession]:
    async with (
        config.process.channel_to(config.module, options.on_output) as channel,
        _session_on(channel.messages(), channel.send, options) as session,
    ):
        yield session


@asynccontextmanager
async def _over_websocket(config: ServerConfig, options: TransportOptions) -> AsyncIterator[ClientSession]:
    assert config.url
    connecting = connect(
        config.url,
        subprotocols=[Subprotocol("mcp")],
        additional_headers=config.headers,
        ssl=ssl_context() if config.url.startswith("wss") else None,
        max_size=messages.MAX_MESSAGE_BYTES,
        ping_interval=None,  # it would drop a server that blocks while a tool runs
        close_timeout=2,
    )
    async with connecting as socket, _session_on(socket, partial(socket.send, text=True), options) as session:
        yield session


@asynccontextmanager
async def _over_stateless_http(url: str, client: McpClient, options: TransportOptions) -> AsyncIterator[ClientSession]:
    async with client, _open_pipes(options) as pipes:
        poster = Poster(client, url, pipes.deliver, options.on_failure, pipes.tasks)
        pipes.tasks.start_soon(pipes.send_all, poster.send)
        yield pipes.session


@asynccontextmanager
async def _session_on(
    incoming: AsyncIterable[str | bytes], send: Callable[[bytes], Awaitable[None]], options: TransportOptions
) -> AsyncIterator[ClientSession]:
    """Runs a session on a transport that yields and takes one JSON-RPC message at a time."""

    async def receive_all() -> None:
        async for text in incoming:
            await pipes.deliver(text.encode() if isinstance(text, str) else text)
        raise NoReply(_("it closed the connection"))

    async def send_one(item: SessionMessage) -> None:
        message = item.message.model_dump_json(by_alias=True, exclude_none=True).encode()
        with suppress(NotSent):  # its call has been given up
            await send(await options.large_arguments.restore(message))

    async with _open_pipes(options) as pipes:
        pipes.tasks.start_soon(receive_all)
        pipes.tasks.start_soon(pipes.send_all, send_one)
        yield pipes.session


@dataclass(frozen=True)
class _Pipes:
    """These join the SDK's session to a transport of ours. If one of their tasks fails, the session ends."""

    session: ClientSession
    tasks: TaskGroup
    to_session: Channel[SessionMessage]
    from_session: Channel[SessionMessage]
    options: TransportOptions

    async def deliver(self, text: bytes) -> types.JSONRPCMessage | None:
        """Hands the session the message in a text, and returns it."""
        output, message = messages.split(await self.options.large_replies.divert(text))
        if output:
            self.options.on_output(output)
        if message is None:
            await anyio.sleep(0)  # a flood of other output must not hold up everyone else
        elif getattr(message.root, "method", None) == wire.ACKNOWLEDGED:  # which the SDK does not know
            self.options.on_subscribed()
        else:
            await self.to_session.send(SessionMessage(message))
        return message

    async def send_all(self, send: Callable[[SessionMessage], Awaitable[None]]) -> None:
        async for item in self.from_session:
            await send(item)


@asynccontextmanager
async def _open_pipes(options: TransportOptions) -> AsyncIterator[_Pipes]:
    to_session: Any = Channel()
    from_session: Any = Channel()
    async with (
        to_session,
        from_session,
        anyio.create_task_group() as tasks,
        ClientSession(to_session, from_session, **options.session_options) as session,
    ):
        yield _Pipes(session, tasks, to_session, from_session, options)
        tasks.cancel_scope.cancel()
