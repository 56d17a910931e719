"""A worker passes a tab's request on to the worker that holds the tab, and the browser cannot tell."""

import asyncio
import tempfile
from pathlib import Path

import httpx

from glassdesk.core.worker import Worker
from glassdesk.faces.chat.forwarding import Forwarding
from glassdesk.web.middleware.subpath import SubPath

REDIRECT = b"HTTP/1.1 303 See Other\r\nlocation: /desk/panel/2.tab\r\ncontent-length: 0\r\n\r\n"


async def post_through_another_worker(content, answer=REDIRECT):
    """Returns the reply to a form of worker 2's tab that reaches worker 1, and the headers that worker 2 got."""
    heads = []

    async def hold_tab(reader, writer):
        heads.append((await reader.readuntil(b"\r\n\r\n")).decode().lower())
        await reader.readuntil(b"server=orders")
        writer.write(answer)
        writer.write_eof()
        await reader.read()
        writer.close()

    with tempfile.TemporaryDirectory() as folder:  # The path of a socket must be short.
        worker = Worker(1, Path(folder), is_first=True, report_ready=lambda: None)
        transport = httpx.ASGITransport(SubPath(Forwarding(None, worker, root="/desk"), root="/desk"))
        holder = await asyncio.start_unix_server(hold_tab, worker.socket_of(2))
        async with holder, httpx.AsyncClient(transport=transport) as browser:
            reply = await browser.post("http://desk/desk/panel/2.tab/choose", content=content)
    return reply, heads[0]


async def test_a_redirect_has_the_path_of_the_public_address_once():
    reply, _head = await post_through_another_worker(b"server=orders")

    assert reply.headers["location"] == "/desk/panel/2.tab"


async def test_a_body_that_came_in_chunks_is_passed_on_with_its_length_alone():
    async def chunks():
        yield b"server="
        yield b"orders"

    _reply, head = await post_through_another_worker(chunks())

    assert "content-length: 13" in head
    assert "transfer-encoding" not in head


async def test_a_request_whose_worker_ends_before_it_answers_may_have_been_done():
    reply, _head = await post_through_another_worker(b"server=orders", answer=b"")

    assert (reply.status_code, "may or may not" in reply.text) == (502, True)
