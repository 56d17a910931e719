"""What an agent and the gate know of the run that they work for."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from typing import Any, Literal, Protocol

from glassdesk.core.errors import LimitReached
from glassdesk.core.feed import Feed
from glassdesk.core.i18n import _
from glassdesk.core.questions import Answer, Question
from glassdesk.core.tools import Arguments, Result, Tool
from glassdesk.core.users import User

Mode = Literal["live", "rehearsal", "step", "step_rehearsal"]
REHEARSING: tuple[Mode, ...] = ("rehearsal", "step_rehearsal")
STEPPING: tuple[Mode, ...] = ("step", "step_rehearsal")
# The caller of the guided tour, for which the gate is stricter.
TOUR = "tour"
# The caller for which a call that is only simulated needs no approval.
EVAL = "eval"
# Callers behind which nobody watches a chat, so that an approval must be announced.
SCHEDULE = "schedule"
UNATTENDED = (SCHEDULE, "mcp", "a2a")


def mode_of(rehearses: bool, steps: bool) -> Mode:
    return ("step_rehearsal" if steps else "rehearsal") if rehearses else "step" if steps else "live"


class Clock:
    """A time limit. It stands still during a wait for a person, or for the model's download."""

    def __init__(self, seconds: float) -> None:
        self._limit = self._left = seconds
        self._pauses = 0
        self._is_running = False
        self._timeout = asyncio.timeout(None)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with self._timeout:
                self._is_running = True
                self._start()
                yield
        except TimeoutError:
            if not self._timeout.expired():
                raise
            raise LimitReached(
                _(
                    "This took more than %(n)g seconds, so it was stopped: ask for less at a time.",
                    n=self._limit,
                )
            ) from None
        finally:
            self._is_running = False

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        if self._is_running and (deadline := self._timeout.when()) and not self._timeout.expired():
            self._left = deadline - asyncio.get_running_loop().time()
            self._timeout.reschedule(None)
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses and self._is_running and not self._timeout.expired():
                self._start()

    @property
    def spent(self) -> float:
        deadline = self._timeout.when()
        return self._limit - (deadline - asyncio.get_running_loop().time() if deadline else self._left)

    def _start(self) -> None:
        self._timeout.reschedule(asyncio.get_running_loop().time() + self._left)


@dataclass(frozen=True)
class RunContext:
    run_id: str
    epoch: int
    thread_id: str
    trace_id: str
    user: User
    caller: str
    mode: Mode
    max_tool_calls: int
    clock: Clock
    feed: Feed
    today: date  # when it began, where its user is
    tools: tuple[str, ...] | None = None  # all that its assistant may call, as `server` or `server.tool`, with *

    def may_call(self, server: str, tool: str) -> bool:
        names = (server, f"{server}.{tool}")
        return self.tools is None or any(fnmatchcase(name, each) for name in names for each in self.tools)


# An agent finds its input in the run's record and leaves its result there, so resuming it is calling it again.
Agent = Callable[[RunContext], Awaitable[None]]


class CallContext(Protocol):
    """A running call's line to the person who made it."""

    @property
    def user(self) -> User: ...

    @property
    def ctx(self) -> RunContext: ...

    @property
    def step_id(self) -> str: ...

    async def tell(self, text: str) -> str:
        """Says in the chat what the user must know, whatever the model makes of it. Returns the text."""

    def note(self, line: str = "", progress: float | None = None) -> None:
        """Shows a line of log, or how far the call is, from 0 to 1."""

    def witness(self, message: dict[str, Any]) -> None:
        """Keeps a request to a server, or its reply, for the inspector."""

    async def ask(self, question: Question) -> Answer: ...

    async def sending_again(self) -> None:
        """Must come before a call that was refused is sent again."""


class ToolSource(Protocol):
    """Only the gate may use one."""

    def tools(self, user: User | None) -> Sequence[Tool]:
        """The tools that can be called now: by this user, or by anyone."""

    def versions(self) -> Sequence[Tool]:
        """Each tool as it was last shown to anyone, also if it cannot be called now."""

    async def call(self, tool: Tool, arguments: Arguments, context: CallContext) -> Result:
        """Raises a `CallFailed`, and never repeats a call that may have run."""
