"""A stdio server's process. Neither it nor anything that it starts outlives its connection, or us."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE

from glassdesk.core.concurrency import stop, uninterrupted
from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply
from glassdesk.toolbox.config.launch import command_line, environment
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.errors import Ended
from glassdesk.toolbox.mcp.messages import MAX_MESSAGE_BYTES

EXIT_SECONDS = 1
WATCH_SECONDS = 0.3

# Waits for its input to close, as it does even if we are killed, and then ends the process group $0.
_REAPER = 'read -r line; kill -s TERM -- "-$0" || exit; sleep 1; kill -s KILL -- "-$0"'


class ServerProcess:
    def __init__(self, process: asyncio.subprocess.Process, on_noise: Callable[[str], None]) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._stdin, self._stdout = process, process.stdin, process.stdout
        self._last_words = ""
        self._listening = asyncio.create_task(self._listen(on_noise))
        self._watching = asyncio.create_task(self._watch())

    async def send(self, message: bytes) -> None:
        """Sends nothing to a process that has ended: `messages` will say how it did."""
        if self._stdin.is_closing():
            return
        with suppress(ConnectionError):
            self._stdin.writelines([message, b"\n"])
            await self._stdin.drain()

    async def messages(self) -> AsyncIterator[bytes]:
        try:
            while line := await self._stdout.readline():
                yield line
        except EOFError:
            pass
        except ValueError:
            raise NoReply(_("it sent more than %(n)d MB at once", n=MAX_MESSAGE_BYTES // 10**6)) from None
        await asyncio.wait([self._listening], timeout=0.2)
        raise Ended(self._last_words)

    async def close(self) -> None:
        """Gives it a moment to end by itself."""
        self._stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), EXIT_SECONDS)
        await stop(self._listening, self._watching)

    async def _watch(self) -> None:
        """A process that it started may keep its output open. `wait` would wait for that too."""
        while self._process.returncode is None:
            await asyncio.sleep(WATCH_SECONDS)
        await asyncio.sleep(WATCH_SECONDS)  # for its last reply
        self._stdout.set_exception(EOFError())

    async def _listen(self, on_noise: Callable[[str], None]) -> None:
        assert self._process.stderr
        while not self._process.stderr.at_eof():
            with suppress(ValueError):  # a line past the limit
                if line := (await self._process.stderr.readline()).decode(errors="replace").rstrip():
                    self._last_words = line if len(line) < 1000 else ""
                    on_noise(line)
            await asyncio.sleep(0)  # a flood of lines must not hold up everyone else


@asynccontextmanager
async def running(config: ServerConfig, on_noise: Callable[[str], None]) -> AsyncIterator[ServerProcess]:
    stack = AsyncExitStack()
    try:
        yield await uninterrupted(_start(config, on_noise, stack))
    finally:
        await uninterrupted(stack.aclose())


async def _start(config: ServerConfig, on_noise: Callable[[str], None], stack: AsyncExitStack) -> ServerProcess:
    command = command_line(config)
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=config.cwd,
        env=environment(config, command[0]),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limit=MAX_MESSAGE_BYTES,
        start_new_session=True,
    )
    if os.name == "posix":
        reaper = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", _REAPER, str(process.pid), stdin=PIPE, stderr=DEVNULL, env={}, start_new_session=True
        )
        stack.push_async_callback(reaper.communicate, b"\n")
    else:
        stack.push_async_callback(_end_tree_on_windows, process)
    child = ServerProcess(process, on_noise)
    stack.push_async_callback(child.close)
    return child


async def _end_tree_on_windows(process: asyncio.subprocess.Process) -> None:
    if process.returncode is None:
        taskkill = await asyncio.create_subprocess_exec(
            "taskkill", "/F", "/T", "/PID", str(process.pid), stdout=DEVNULL
        )
        await taskkill.wait()
