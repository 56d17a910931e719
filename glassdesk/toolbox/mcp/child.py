"""Runs a stdio server's process. Neither it nor anything that it starts outlives its connection, or Glassdesk."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE

from glassdesk.core.concurrency import run_uninterrupted, stop
from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply
from glassdesk.toolbox.config.launch import command_line, environment
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.errors import ProcessExited
from glassdesk.toolbox.mcp.messages import MAX_MESSAGE_BYTES

EXIT_SECONDS = 1
WATCH_SECONDS = 0.3

# This script waits for its input to close, as it does even if we are killed, and then ends the process group $0.
_REAPER = 'read -r line; kill -s TERM -- "-$0" || exit; sleep 1; kill -s KILL -- "-$0"'


class ServerProcess:
    def __init__(self, process: asyncio.subprocess.Process, on_output: Callable[[str], None]) -> None:
        assert process.stdin
        assert process.stdout
        self._process = process
        self._stdin = process.stdin
        self._stdout = process.stdout
        self._last_stderr_line = ""
        self._stderr_reader = asyncio.create_task(self._read_stderr(on_output))
        self._exit_watcher = asyncio.create_task(self._watch_for_exit())

    async def send(self, message: bytes) -> None:
        """Writes a message to stdin. If the process has exited, it writes nothing, and `messages` raises the error."""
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
        await asyncio.wait([self._stderr_reader], timeout=0.2)
        raise ProcessExited(self._last_stderr_line)

    async def close(self) -> None:
        """Closes stdin, and gives the process a moment to exit by itself."""
        self._stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), EXIT_SECONDS)
        await stop(self._stderr_reader, self._exit_watcher)

    async def _watch_for_exit(self) -> None:
        """Ends the reading of stdout once the process has exited.

        A process that it started may keep stdout open. This polls, since `wait` would wait for that one too.
        """
        while self._process.returncode is None:
            await asyncio.sleep(WATCH_SECONDS)
        await asyncio.sleep(WATCH_SECONDS)  # for its last reply
        self._stdout.set_exception(EOFError())

    async def _read_stderr(self, on_output: Callable[[str], None]) -> None:
        assert self._process.stderr
        while not self._process.stderr.at_eof():
            with suppress(ValueError):  # a line past the limit
                raw = await self._process.stderr.readline()
                line = raw.decode(errors="replace").rstrip()
                if line:
                    self._last_stderr_line = line if len(line) < 1000 else ""
                    on_output(line)
            await asyncio.sleep(0)  # a flood of lines must not hold up everyone else


@asynccontextmanager
async def running(config: ServerConfig, on_output: Callable[[str], None]) -> AsyncIterator[ServerProcess]:
    stack = AsyncExitStack()
    try:
        yield await run_uninterrupted(_start(config, on_output, stack))
    finally:
        await run_uninterrupted(stack.aclose())


async def _start(config: ServerConfig, on_output: Callable[[str], None], stack: AsyncExitStack) -> ServerProcess:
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
    child = ServerProcess(process, on_output)
    stack.push_async_callback(child.close)
    return child


async def _end_tree_on_windows(process: asyncio.subprocess.Process) -> None:
    if process.returncode is None:
        taskkill = await asyncio.create_subprocess_exec(
            "taskkill", "/F", "/T", "/PID", str(process.pid), stdout=DEVNULL
        )
        await taskkill.wait()
