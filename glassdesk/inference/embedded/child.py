"""Runs a module as a child process, so that its memory and its crashes stay its own."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from glassdesk.core.concurrency import stop


class PythonChild:
    def __init__(self, process: Process) -> None:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self.process = process
        self.input = process.stdin
        self.output = process.stdout
        self.last_error_line = asyncio.create_task(_read_last_line(process.stderr))

    async def failure(self) -> str | None:
        """Waits for the exit, and says why it failed, if it did."""
        code = await self.process.wait()
        if code == 0:
            return None
        return await asyncio.shield(self.last_error_line) or f"exit code {code}"


async def _read_last_line(stream: asyncio.StreamReader) -> str:
    tail = b""
    while chunk := await stream.read(4096):
        tail = (tail + chunk)[-300:]
    return tail.decode(errors="replace").strip().rpartition("\n")[2]


@asynccontextmanager
async def run_python_child(module: str, *arguments: str) -> AsyncIterator[PythonChild]:
    command = (sys.executable, "-P", "-m", module, *arguments)
    child = PythonChild(await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=PIPE))
    try:
        yield child
    finally:
        with suppress(ProcessLookupError):
            child.process.kill()
        await child.process.wait()
        await stop(child.last_error_line)
