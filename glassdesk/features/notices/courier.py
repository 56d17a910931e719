"""Sends the notices that are due. Each replica has a courier, and a delivery goes to the one that claims it."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy.exc import SQLAlchemyError

from glassdesk.core.concurrency import Signal, stop
from glassdesk.core.errors import GlassdeskError, StorageError
from glassdesk.core.i18n import _, using_language
from glassdesk.core.settings import Settings
from glassdesk.core.tools import CallFailed, NotSent
from glassdesk.core.users import User
from glassdesk.features.mail.service import Mail
from glassdesk.features.notices import sending, wording
from glassdesk.features.notices.messages import Message
from glassdesk.features.notices.queries import addressing, deliveries, subjects
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import now
from glassdesk.store.tables.notices import ChannelRow, DeliveryRow

log = logging.getLogger(__name__)

# A notice that another process has stored without a signal is found within this time.
POLL_SECONDS = 15
ATTEMPT_SECONDS = 45


@dataclass(frozen=True)
class Courier:
    db: Database
    settings: Settings
    mail: Mail
    # This fires, among other times, when an approval has been asked for and when its step has ended.
    changes: Signal
    # A recipient gets one message at a time, so that one that hangs holds up no other.
    _under_way: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    _woken: Signal = field(default_factory=Signal)

    async def keep_delivering(self) -> None:
        listening = asyncio.create_task(self._wake_on_changes())
        try:
            while True:
                woken = self._woken.next()
                try:
                    seconds = await self._start_due()
                except (GlassdeskError, SQLAlchemyError) as error:  # The database is away, or a row has just gone.
                    log.warning("Notices could not be read, and will be tried again: %s", error)
                    seconds = POLL_SECONDS
                await self._woken.until(woken, seconds)
        finally:
            await stop(listening, *self._under_way.values())

    async def _wake_on_changes(self) -> None:
        while True:
            await self.changes.until(self.changes.next())
            self._woken.wake()

    async def _start_due(self) -> float:
        """Starts the deliveries that are due, and returns the seconds until it is worth looking again."""
        while len(self._under_way) < sending.MAX_AT_ONCE:
            next_time = await self.db.run(deliveries.find_next_time, list(self._under_way))
            if next_time is None:
                break
            seconds = (next_time - now()).total_seconds()
            if seconds > 0:
                return min(seconds, POLL_SECONDS)
            await self.db.run(addressing.address_due_notices, self.settings.smtp_url is not None)
            delivery = await self.db.run(deliveries.claim_next, list(self._under_way))
            if delivery:
                self._under_way[delivery.recipient_id] = asyncio.create_task(self._take_turn(delivery))
        return POLL_SECONDS

    async def _take_turn(self, delivery: DeliveryRow) -> None:
        try:
            with suppress(StorageError):  # Its claim runs out, and it is then tried again.
                await self._deliver(delivery)
        finally:
            del self._under_way[delivery.recipient_id]
            self._woken.wake()

    async def _deliver(self, delivery: DeliveryRow) -> None:
        found = await self.db.run(subjects.load_delivery, delivery)
        if found is None:
            await self.db.run(deliveries.give_up, delivery.id)
            return
        reader, about = found
        with using_language(reader.language):
            message = await asyncio.to_thread(wording.compose, delivery.kind, about, reader, self.settings.address)
        try:
            await self._send(reader, message)
        except (CallFailed, GlassdeskError) as error:
            if delivery.attempts == 1:
                log.warning("A notice did not arrive, and will be tried again: %s", error)
            await self.db.run(deliveries.note_failure, delivery, str(error))
        else:
            await self.db.run(deliveries.note_arrival, delivery)

    async def _send(self, reader: User | ChannelRow, message: Message) -> None:
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                if isinstance(reader, ChannelRow):
                    await sending.send(self.db.vault.open(reader.sealed_url), message)
                else:
                    await self.mail.announce(reader, message.write_subject("plain"), message.write_body("plain"))
        except TimeoutError:
            raise NotSent(_("No answer came in time.")) from None
