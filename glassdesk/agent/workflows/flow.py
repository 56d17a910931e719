"""Gives a workflow its way to tools and to the model.

Each step's id comes from its place in the run. So after a restart the workflow is simply called again: a step that has
ended gives what it gave before, and no write is sent twice.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

from pydantic import BaseModel
from pydantic_core import to_json, to_jsonable_python

from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.workflows.structured import ask_for_value
from glassdesk.core.builtin_servers import carries_doubts, has_inner_steps
from glassdesk.core.cleaning import as_storable
from glassdesk.core.context import RunContext
from glassdesk.core.doubts import describe_incomplete, doubts_in
from glassdesk.core.errors import GlassdeskError, ModelError
from glassdesk.core.i18n import _
from glassdesk.core.steps import OPEN, SUCCEEDED, Outcome, Step, StepKind, id_at
from glassdesk.core.tools import short_id, title
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.inference.models import Models
from glassdesk.store import masks, steps
from glassdesk.store.db.database import Database
from glassdesk.store.files import list_uploads
from glassdesk.store.opened_files import find_with_table
from glassdesk.store.publishing import publish_step
from glassdesk.toolbox.result_tables import value_of

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")
M = TypeVar("M", bound=BaseModel)

# A stage's step shows this many characters of what the stage returned.
SHOWN_LENGTH = 20_000


class Stopped(GlassdeskError):
    """Raising this ends a workflow, with a message for the user."""


class NoAnswer(Stopped):
    """The model gave no valid answer."""


@dataclass(frozen=True)
class Returned:
    id: str  # by which a chart, a report or a mail takes this result
    status: str
    text: str
    value: Any  # the whole result, parsed if it is JSON
    doubts: list[str] = field(default_factory=list)  # why its figures may be wrong

    @property
    def succeeded(self) -> bool:
        return self.status in SUCCEEDED


@dataclass(frozen=True)
class FlowDeps:
    """All the flows of one workflow share these."""

    ctx: RunContext
    db: Database
    gate: Gate
    models: Models
    doubts: list[str] = field(default_factory=list)  # the doubts of all results so far
    accepted: set[str] = field(default_factory=set)  # the doubts that do not hold a write back


@dataclass
class Flow:
    _deps: FlowDeps
    _parent_id: str
    _branch: str = ""
    _places: Iterator[int] = field(default_factory=count)
    _task: object = field(default_factory=asyncio.current_task)

    @property
    def today(self) -> date:
        """Returns the date on which the run began, in its user's time zone."""
        return self._deps.ctx.today

    async def has(self, server: str, tool: str) -> bool:
        tools = await self._deps.gate.list(self._deps.ctx.user, server)
        return any(available.tool.name == tool for available in tools)

    async def file_of(self, table: str) -> str | None:
        """Gives the name of the user's upload that has this table, if one has."""
        uploads = await self._deps.db.run(list_uploads, self._deps.ctx.user.id)
        upload = find_with_table(uploads, table.lower())
        return upload.name if upload else None

    async def call(self, server: str, tool: str, /, **arguments: object) -> Returned:
        """Calls a tool through the gate. A call that fails or is not allowed stops the workflow."""
        returned = await self.attempt(server, tool, **arguments)
        if not returned.succeeded:
            raise Stopped(f"{title(server, tool)}: {returned.text}")
        return returned

    async def attempt(self, server: str, tool: str, /, **arguments: object) -> Returned:
        """Calls a tool as `call` does, but also returns after a failure."""
        deps = self._deps
        given = to_jsonable_python(arguments)
        await self._check_doubts(server, tool)
        call = Call(server, tool, given, None, self._next_id(), self._parent_id)
        step = await deps.gate.call_once(call, deps.ctx)
        value = await value_of(deps.db, deps.ctx.user.id, step)
        doubts = doubts_in(server, value)
        if not step.complete and carries_doubts(server):
            doubts.append(describe_incomplete())
        deps.doubts.extend(doubts)
        return Returned(short_id(step.id), step.status, step.result or "", value, doubts)

    def accept_doubts(self, *results: Returned) -> None:
        """Lets later writes go ahead in spite of what is in doubt about these results."""
        for result in results:
            self._deps.accepted.update(result.doubts)

    async def ask(
        self, shape: type[M], instructions: str, *data: object, check: Callable[[M], str | None] | None = None
    ) -> M:
        """Asks the model for a value. If it is invalid, or `check` names a fault, the model is told why and retries."""
        deps = self._deps

        async def answer(_id: str) -> M:
            client = await ModelClient.for_run(deps.ctx, deps.db, deps.models)
            try:
                return await ask_for_value(client, shape, instructions, data, check)
            except ModelError as error:
                raise NoAnswer(str(error)) from error

        step = await self._begin("model", shape.__name__)
        if step.status == "ok":
            return shape.model_validate_json(step.result or "")
        if step.status not in OPEN:
            raise NoAnswer(step.result)
        return await self._run_step(step, answer, lambda value: value.model_dump_json(by_alias=True))

    async def stage(
        self, action: Callable[Concatenate["Flow", P], Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a function as a step that is named after it, with the function's own steps inside."""
        step = await self._begin("stage", name_of(action))
        masker = await self._deps.db.run(masks.get_masker)
        return await self._run_step(
            step,
            lambda id: action(Flow(self._deps, id), *args, **kwargs),
            lambda value: masker.mask_text(_format_value(value))[:SHOWN_LENGTH],
        )

    async def note(self, heading: str, text: str) -> None:
        """Shows text as a step."""

        async def show(_flow: Flow) -> str:
            return text

        await self.stage(rename(heading, show))

    @overload
    async def parallel(self, a: "Branch[T]", b: "Branch[U]", /) -> tuple[T, U]: ...

    @overload
    async def parallel(self, *branches: "Branch[T]") -> tuple[T, ...]: ...

    async def parallel(self, *branches: "Branch[Any]") -> tuple[Any, ...]:
        """Runs the branches side by side, each with a flow of its own.

        If one fails, the others still run to their ends, so that none is cut off in the middle of a write.
        """

        async def run_branch(work: Branch[Any], place: str) -> Any:
            try:
                return await work(Flow(self._deps, self._parent_id, place))
            except SystemExit as error:  # from a task, it would end the server
                raise Stopped(_("This workflow's code failed: %(cause)s", cause=repr(error))) from None

        works = [run_branch(work, self._next_id()) for work in branches]
        results = await asyncio.gather(*works, return_exceptions=True)
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return tuple(results)

    async def _check_doubts(self, server: str, tool: str) -> None:
        """Stops before a write, or before another workflow, which could send a doubtful figure on."""
        deps = self._deps
        doubts = [doubt for doubt in dict.fromkeys(deps.doubts) if doubt not in deps.accepted]
        if not doubts:
            return
        tools = await deps.gate.list(deps.ctx.user, server)
        is_write = any(available.tool.name == tool and available.tool.effect == "write" for available in tools)
        if is_write or has_inner_steps(server):
            raise Stopped(
                _(
                    "%(call)s was not run, since an earlier result is in doubt. %(doubts)s Run the workflow "
                    "again on data that is correct and complete. If the doubt is harmless, the workflow's code can "
                    "pass that result to flow.accept_doubts.",
                    call=title(server, tool),
                    doubts=" ".join(doubts),
                )
            )

    def _next_id(self) -> str:
        if asyncio.current_task() is not self._task:
            raise Stopped(_("Steps side by side need flow.parallel, and each branch its own flow."))
        return id_at(self._branch or self._parent_id, next(self._places))

    async def _begin(self, kind: StepKind, name: str) -> Step:
        """Begins the next step, or returns the one that stood at this place before a restart."""
        deps = self._deps
        step_id = self._next_id()
        earlier = await deps.db.run(steps.find_replayed, step_id, "", name)
        if earlier:
            return Step.model_validate(earlier)
        return await publish_step(deps.db, deps.ctx, steps.begin_own, step_id, kind, name, parent_id=self._parent_id)

    async def _run_step(self, step: Step, work: Callable[[str], Awaitable[T]], shown: Callable[[T], str]) -> T:
        """Does a step's work, and ends the step with what `shown` makes of the value, unless it has ended before."""

        async def end(outcome: Outcome) -> None:
            if step.status in OPEN:
                await publish_step(self._deps.db, self._deps.ctx, steps.end, step.id, outcome)

        began = time.perf_counter()
        try:
            value = await work(step.id)
        except Exception as error:
            cause = str(error) if isinstance(error, GlassdeskError) else type(error).__name__
            await end(Outcome("error", cause))
            raise
        await end(Outcome("ok", as_storable(shown(value)), round((time.perf_counter() - began) * 1000) or None))
        return value


Branch = Callable[[Flow], Awaitable[T]]


def name_of(action: Callable[..., object]) -> str:
    return as_storable(getattr(action, "__name__", "stage"))[:200]


def rename(name: str, action: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Wraps a function so that its stage shows under another name."""

    async def renamed(*args: P.args, **kwargs: P.kwargs) -> T:
        return await action(*args, **kwargs)

    renamed.__name__ = name
    return renamed


def staged(action: Callable[Concatenate[Flow, P], Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> Branch[T]:
    """Makes a stage into a branch for `Flow.parallel`."""
    return lambda flow: flow.stage(action, *args, **kwargs)


def _format_value(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return to_json(value, fallback=repr).decode()
