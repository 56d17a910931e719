"""Starts a job's process, in a temporary folder that is deleted when the job is done."""

import asyncio
import json
import logging
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glassdesk.core import long_json
from glassdesk.core.errors import Invalid, StorageError, TooFast, TooLarge
from glassdesk.core.i18n import ENGLISH, _, language
from glassdesk.inference.embedded.child import PythonChild, run_python_child
from glassdesk.toolbox.jobs.asking import QUESTION_MARK

log = logging.getLogger(__name__)

# Each job may take a core, and gigabytes of memory. One user's jobs must leave room for those of the others.
MAX_RUNNING = 4
MAX_RUNNING_FOR_EACH_USER = 2
# This counts a user's jobs that wait and those that run.
MAX_PENDING_FOR_EACH_USER = 30


@dataclass(frozen=True)
class JobResult:
    value: Any
    files: dict[str, bytes]


# It answers what a job asks by `ask_server`.
Answerer = Callable[[Any], Awaitable[Any]]


class _Slot:
    """A slot is a job's turn to run. The job gives it up while it waits for an answer, which may need a job itself."""

    def __init__(self, *limits: asyncio.Semaphore) -> None:
        self._limits = limits
        self._held = AsyncExitStack()

    async def take(self) -> None:
        for limit in self._limits:
            await self._held.enter_async_context(limit)

    async def give_up(self) -> None:
        await self._held.aclose()


class JobRunner:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(MAX_RUNNING)
        self._users: dict[str, tuple[asyncio.Semaphore, int]] = {}  # each user's slots and count of pending jobs

    async def run(
        self,
        user_id: str,
        module: str,
        seconds: float,
        files: Mapping[str, bytes],
        answer: Answerer | None = None,
        /,
        **arguments: object,
    ) -> JobResult:
        """Calls the function `run` of `module` with the arguments, in a folder that holds `files`.

        Returns the function's value, with the files that it leaves in the subfolder `out`. The time that `answer`
        takes is no part of the job's `seconds`.
        """
        async with self._slot_for(user_id) as slot, temporary_folder() as folder:
            await asyncio.to_thread(_write_inputs, folder, files)
            async with run_python_child(
                "glassdesk.toolbox.jobs", module, str(folder), language.get() or ENGLISH
            ) as child:
                child.input.write(json.dumps(arguments).encode() + b"\n")
                try:
                    reply = await _wait_for_reply(child, seconds, answer, slot)
                except TimeoutError:
                    raise TooLarge(_("It took more than %(n)d seconds, so it was stopped.", n=seconds)) from None
                failure = await child.failure()
                if failure:
                    log.warning("The job %s failed: %s", module, failure)
                    raise Invalid(_("It is damaged, or needs too much memory (%(cause)s).", cause=failure))
            return await asyncio.to_thread(_read_outputs, reply, folder)

    @asynccontextmanager
    async def _slot_for(self, user_id: str) -> AsyncIterator[_Slot]:
        """Waits until this user may run one more job, and holds that slot while the block runs."""
        user_slots, pending = self._users.get(user_id) or (asyncio.Semaphore(MAX_RUNNING_FOR_EACH_USER), 0)
        if pending >= MAX_PENDING_FOR_EACH_USER:
            raise TooFast(_("You have %(n)d files or queries in hand already: wait for those.", n=pending))
        self._users[user_id] = (user_slots, pending + 1)
        slot = _Slot(user_slots, self._slots)
        try:
            await slot.take()
            yield slot
        finally:
            await slot.give_up()
            _user_slots, pending = self._users.pop(user_id)
            if pending > 1:
                self._users[user_id] = (user_slots, pending - 1)


async def _wait_for_reply(child: PythonChild, seconds: float, answer: Answerer | None, slot: _Slot) -> bytes:
    """Answers the job's questions until it ends, and returns its last output."""
    with suppress(asyncio.IncompleteReadError):  # The job has died, and its exit code will say so.
        while True:
            began = time.monotonic()
            async with asyncio.timeout(seconds):
                first = await child.output.read(1)
                if first != QUESTION_MARK or answer is None:
                    return first + await child.output.read()
                question = await child.output.readexactly(int(await child.output.readline()))
            seconds -= time.monotonic() - began
            await slot.give_up()
            answered = await answer(json.loads(question))
            await slot.take()
            child.input.write(json.dumps(answered).encode() + b"\n")
    return b""


@asynccontextmanager
async def temporary_folder() -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="glassdesk-"))
    try:
        yield folder
    finally:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def _write_inputs(folder: Path, files: Mapping[str, bytes]) -> None:
    try:
        (folder / "out").mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise StorageError(
            _("Cannot write in %(folder)s: free some space there, or set TMPDIR.", folder=folder.parent)
        ) from error


def _read_outputs(output: bytes, folder: Path) -> JobResult:
    reply = long_json.loads(output)
    if "error" in reply:
        if reply["is_too_large"]:
            raise TooLarge(reply["error"])
        raise Invalid(reply["error"])
    return JobResult(reply["value"], {path.name: path.read_bytes() for path in (folder / "out").iterdir()})
