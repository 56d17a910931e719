"""Starts a job of `toolbox/jobs`, in a folder that goes when it is done."""

import asyncio
import json
import logging
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glassdesk.core import long_json
from glassdesk.core.errors import Invalid, StorageError, TooFast, TooLarge
from glassdesk.core.i18n import ENGLISH, _, language
from glassdesk.inference.embedded.child import python_child

log = logging.getLogger(__name__)

# Each may take a core, and gigabytes. One user leaves room for the others.
AT_ONCE, FOR_EACH_USER, WAITING_FOR_EACH_USER = 4, 2, 30


@dataclass(frozen=True)
class Done:
    value: Any
    files: dict[str, bytes]


class Jobs:
    def __init__(self) -> None:
        self._all = asyncio.Semaphore(AT_ONCE)
        self._users: dict[str, tuple[asyncio.Semaphore, int]] = {}

    async def run(
        self, user_id: str, module: str, seconds: float, files: Mapping[str, bytes], /, **arguments: object
    ) -> Done:
        """It is given `files`, and gives back those that it leaves in its folder `out`."""
        async with self.turn_of(user_id), _folder() as folder:
            await asyncio.to_thread(_fill, folder, files)
            async with python_child("glassdesk.toolbox.jobs", module, str(folder), language.get() or ENGLISH) as child:
                child.input.write(json.dumps(arguments).encode())
                child.input.close()
                try:
                    reply = await asyncio.wait_for(child.output.read(), seconds)
                except TimeoutError:
                    raise TooLarge(_("It took more than %(n)d seconds, so it was stopped.", n=seconds)) from None
                if failure := await child.failure():
                    log.warning("The job %s failed: %s", module, failure)
                    raise Invalid(_("It is damaged, or needs too much memory (%(cause)s).", cause=failure))
            return await asyncio.to_thread(_done, reply, folder)

    @asynccontextmanager
    async def turn_of(self, user_id: str) -> AsyncIterator[None]:
        own, count = self._users.get(user_id) or (asyncio.Semaphore(FOR_EACH_USER), 0)
        if count >= WAITING_FOR_EACH_USER:
            raise TooFast(_("You have %(n)d files or queries in hand already: wait for those.", n=count))
        self._users[user_id] = own, count + 1
        try:
            async with own, self._all:
                yield
        finally:
            if left := self._users.pop(user_id)[1] - 1:
                self._users[user_id] = own, left


@asynccontextmanager
async def _folder() -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="glassdesk-"))
    try:
        yield folder
    finally:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def _fill(folder: Path, files: Mapping[str, bytes]) -> None:
    try:
        (folder / "out").mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise StorageError(
            _("Cannot write in %(folder)s: free some space there, or set TMPDIR.", folder=folder.parent)
        ) from error


def _done(output: bytes, folder: Path) -> Done:
    reply = long_json.loads(output)
    if "error" in reply:
        raise (TooLarge if reply["is_too_large"] else Invalid)(reply["error"])
    return Done(reply["value"], {path.name: path.read_bytes() for path in (folder / "out").iterdir()})
