"""What the benchmarks need of a product: a chat over its browser's socket, and readings of its processes."""

import asyncio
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
