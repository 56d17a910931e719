"""Carries news between replicas, over PostgreSQL's LISTEN and NOTIFY. On SQLite it carries nothing.

News can be lost while a connection is down, so whoever waits for some also looks in the database now and then.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from sqlalchemy import URL

from glassdesk.core.concurrency import Signal, first_of, stop

log = logging.getLogger(__name__)

Listener = Callable[[Any], None]

CHANNEL = "glassdesk"
# A notification holds under 8,000 bytes. Those of one transaction arrive together, and in order.
PIECE_LENGTH = 7900
RECONNECT_SECONDS = 1


class Bus:
    def __init__(self, url: URL | None, process_id: str) -> None:
        self._address = url and url.set(drivername="postgresql").render_as_string(hide_password=False)
        self._process_id = process_id
        self._listeners: dict[str, list[Listener]] = {}
        self._signals: list[Signal] = []
        self._unsent: list[tuple[str, object]] = []
        self._changes = Signal()
        self._is_connected = False

    def send(self, topic: str, news: object) -> None:
        """Sends news to every process, this one included."""
        if self._is_connected:
            self._unsent.append((topic, news))
            self._changes.notify()

    def announce(self, topic: str, news: object) -> None:
        """Sends news that this process must hear even if it has no line to others, as on SQLite."""
        if self._is_connected:
            self.send(topic, news)
        else:
            self._deliver(topic, news)

    def hear(self, topic: str, listener: Listener) -> None:
        self._listeners.setdefault(topic, []).append(listener)

    @contextmanager
    def hearing(self, topic: str, listener: Listener) -> Iterator[None]:
        self.hear(topic, listener)
        try:
            yield
        finally:
            self._listeners[topic].remove(listener)
            if not self._listeners[topic]:
                del self._listeners[topic]

    def signal(self, topic: str) -> Signal:
        """Returns a signal that fires in every process."""
        signal = Signal(lambda: self.send(topic, self._process_id))

        def wake_for_others(sender: str) -> None:
            if sender != self._process_id:
                signal.wake()

        self.hear(topic, wake_for_others)
        self._signals.append(signal)
        return signal

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep_connected(self._address)) if self._address else None
        try:
            await self._changes.until(lambda: self._is_connected or not task, RECONNECT_SECONDS)
            yield
        finally:
            await stop(task)

    async def _keep_connected(self, address: str) -> None:
        import psycopg

        while True:
            try:
                async with (
                    await psycopg.AsyncConnection.connect(address, autocommit=True) as inward,
                    await psycopg.AsyncConnection.connect(address, autocommit=True) as outward,
                ):
                    await inward.execute(f"LISTEN {CHANNEL}")
                    self._is_connected = True
                    for signal in (self._changes, *self._signals):  # anything may have happened meanwhile
                        signal.wake()
                    await first_of(self._receive(inward), self._transmit(outward))
            except psycopg.Error as error:
                if self._is_connected:
                    log.warning("The line to the other replicas is down: %s", str(error).partition("\n")[0])
            self._is_connected = False
            self._unsent = []
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _receive(self, connection: Any) -> None:
        pieces = []
        async for notification in connection.notifies():
            still_to_come, _space, piece = notification.payload.partition(" ")
            pieces.append(piece)
            if still_to_come == "0":
                for topic, news in json.loads("".join(pieces)):
                    self._deliver(topic, news)
                pieces = []

    def _deliver(self, topic: str, news: object) -> None:
        for listener in list(self._listeners.get(topic, ())):
            listener(news)

    async def _transmit(self, connection: Any) -> None:
        while True:
            await self._changes.until(lambda: self._unsent)
            text = json.dumps(self._unsent)
            self._unsent = []
            pieces = [text[start : start + PIECE_LENGTH] for start in range(0, len(text), PIECE_LENGTH)]
            # Each payload begins with the number of pieces still to come. That number also keeps PostgreSQL from
            # dropping a piece that equals another.
            payloads = [f"{len(pieces) - place} {piece}" for place, piece in enumerate(pieces, 1)]
            await connection.execute("SELECT pg_notify(%s, each) FROM unnest(%s::text[]) each", [CHANNEL, payloads])
