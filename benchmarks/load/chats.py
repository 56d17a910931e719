"""What the benchmarks need of a product: a chat over its browser's socket, and readings of its processes."""

import asyncio
import re
import time
from contextlib import suppress

import psutil
import socketio

from benchmarks.load.stand_ins import ANSWER, QUESTION


class Chat:
    """A subclass connects and sends, and calls `heard` and `ended`."""

    def __init__(self):
        self.socket = socketio.AsyncClient(reconnection=False, handle_sigint=False)

    async def turn(self, text=QUESTION):
        """Returns the seconds to the first token. It fails unless the whole answer arrives."""
        self.text, self._first, self._end, began = "", None, asyncio.Event(), time.perf_counter()
        async with asyncio.timeout(120):
            await self.send(text)
            await self._end.wait()
        assert self.text == ANSWER, self.text
        return self._first - began

    def heard(self, text):
        self.text, self._first = text, self._first or time.perf_counter()

    def ended(self):
        self._end.set()

    async def close(self):
        await self.socket.disconnect()


class GlassdeskChat(Chat):
    async def open(self, url, cookie, thread_id=None):
        self.thread_id, self._end = thread_id, asyncio.Event()
        self.socket.on("new_message", self._message)
        self.socket.on("task_end", lambda _payload: self.ended())
        self.socket.on("first_interaction", lambda payload: setattr(self, "thread_id", payload["thread_id"]))
        options = {"auth": {"threadId": thread_id}, "transports": ["websocket"], "socketio_path": "/ws/socket.io"}
        await self.socket.connect(url, {"Cookie": cookie}, wait_timeout=60, **options)
        await self.socket.call("connection_successful", timeout=120)
        return self

    async def send(self, text):
        await self.socket.emit("client_message", {"message": {"id": str(time.time_ns()), "output": text}})

    def _message(self, message):
        if "streaming" in message or message.get("isError"):
            self.heard(re.sub(r"\[\]\(#gd-[^)]*\)", "", message["output"]))  # without the marks on its figures


class Glassdesk:
    name = "Glassdesk"

    def __init__(self, desk):
        self.desk, self.process, self._cookies = desk, desk.process, []

    def sign_up(self, count):
        while len(self._cookies) < count:
            self._cookies.append(self.desk.cookie_of(self.desk.new_user().name))

    async def chat(self, user=0, thread_id=None):
        return await GlassdeskChat().open(self.desk.url, self._cookies[user], thread_id)


def family(process):
    return [process, *process.children(recursive=True)]


def cpu_seconds(process):
    total = 0
    for each in family(process):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:2])
    return total


def mebibytes(process):
    return sum(each.memory_info().rss for each in family(process)) / 2**20


async def cpu_a_turn(process, chats, turns_each):
    """In milliseconds, with the times to the first token. What a server does just after a turn counts."""
    before = cpu_seconds(process)
    firsts = [await chat.turn() for chat in chats for _turn in range(turns_each)]
    await asyncio.sleep(0.3)
    return (cpu_seconds(process) - before) * 1000 / len(firsts), firsts


async def close(chats):
    await asyncio.gather(*(chat.close() for chat in chats))
