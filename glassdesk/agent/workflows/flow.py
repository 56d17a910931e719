"""A workflow's way to tools and to the model.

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
from glassdesk.agent.workflows.structured import structured
from glassdesk.core.cleaning import storable
from glassdesk.core.context import RunContext
from glassdesk.core.doubts import doubts_in
from glassdesk.core.errors import GlassdeskError, ModelError
from glassdesk.core.i18n import _
from glassdesk.core.steps import OPEN, SUCCEEDED, Outcome, Step, StepKind, id_at
from glassdesk.core.tools import WORKFLOWS, short_id, title
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.inference.models import Models
from glassdesk.store import masks, steps
from glassdesk.store.db.database import Database
from glassdesk.store.files import uploads_of
from glassdesk.store.publishing import publish_step
from glassdesk.toolbox.result_tables import value_of

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")
M = TypeVar("M", bound=BaseModel)

# Of what a stage returned.
SHOWN_LENGTH = 20_000


class Stopped(GlassdeskError):
    """Ends a workflow, with words for the user."""


class NoAnswer(Stopped):
    """The model gave none that is valid."""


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
    ctx: RunContext
    db: Database
    gate: Gate
    models: Models
    doubts: list[str] = field(default_factory=list)  # of all results so far
    accepted: set[str] = field(default_factory=set)  # those of them that hold no write back


@dataclass
class Flow:
    _means: FlowDeps
    _parent_id: str
    _branch: str = ""
    _places: Iterator[int] = field(default_factory=count)
    _task: object = field(default_factory=asyncio.current_task)

    @property
    def today(self) -> date:
        """When the run began, where its user is."""
        return self._means.ctx.today

    async def has(self, server: str, tool: str) -> bool:
        offers = await self._means.gate.list(self._means.ctx.user, server)
        return any(offer.tool.name == tool for offer in offers)

    async def file_of(self, table: str) -> str | None:
        """Gives the name of the user's upload that has this table, if one has."""
        for upload in await self._means.db.run(uploads_of, self._means.ctx.user.id):
            if any(each["name"] == table.lower() for each in upload.tables):
                return upload.name
        return None

    async def call(self, server: str, tool: str, /, **arguments: object) -> Returned:
        """Through the gate. A call that fails or is not allowed stops the workflow."""
        if not (returned := await self.attempt(server, tool, **arguments)).succeeded:
            raise Stopped(f"{title(server, tool)}: {returned.text}")
        return returned

    async def attempt(self, server: str, tool: str, /, **arguments: object) -> Returned:
        """As `call`, but a failure is returned too."""
        means, given = self._means, to_jsonable_python(arguments)
        await self._check_doubts(server, tool)
        step = await means.gate.call_once(Call(server, tool, given, None, self._next_id(), self._parent_id), means.ctx)
        value = await value_of(means.db, means.ctx.user.id, step)
        doubts = doubts_in(server, value)
        means.doubts.extend(doubts)
        return Returned(short_id(step.id), step.status, step.result or "", value, doubts)

    def accept_doubts(self, *results: Returned) -> None:
        """Lets later writes go ahead in spite of what is in doubt about these results."""
        for result in results:
            self._means.accepted.update(result.doubts)

    async def ask(
        self, shape: type[M], instructions: str, *data: object, check: Callable[[M], str | None] | None = None
    ) -> M:
        """An answer that is not valid, or on which `check` names a fault, is asked for again with that."""
        means = self._means

        async def answer(_id: str) -> M:
            with means.ctx.clock.paused():
                asker = ModelClient(means.ctx, means.db, means.models, await means.models.ready())
            try:
                return await structured(asker, shape, instructions, data, check)
            except ModelError as error:
                raise NoAnswer(str(error)) from error

        step = await self._begin("model", shape.__name__)
        if step.status == "ok":
            return shape.model_validate_json(step.result or "")
        if step.status not in OPEN:
            raise NoAnswer(step.result)
        return await self._see_through(step, answer, lambda value: value.model_dump_json(by_alias=True))

    async def stage(
        self, action: Callable[Concatenate["Flow", P], Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Shows as a step named after the function, with its own steps inside."""
        step = await self._begin("stage", name_of(action))
        masker = await self._means.db.run(masks.masker)
        return await self._see_through(
            step,
            lambda id: action(Flow(self._means, id), *args, **kwargs),
            lambda value: masker.mask_text(_as_text(value))[:SHOWN_LENGTH],
        )

    async def note(self, heading: str, text: str) -> None:
        """Shows text as a step."""

        async def show(_flow: Flow) -> str:
            return text

        await self.stage(named(heading, show))

    @overload
    async def parallel(self, a: "Branch[T]", b: "Branch[U]", /) -> tuple[T, U]: ...

    @overload
    async def parallel(self, *branches: "Branch[T]") -> tuple[T, ...]: ...

    async def parallel(self, *branches: "Branch[Any]") -> tuple[Any, ...]:
        """Each gets a flow of its own. If one fails the others still end, so that none is cut off amid a write."""

        async def branch(work: Branch[Any], place: str) -> Any:
            try:
                return await work(Flow(self._means, self._parent_id, place))
            except SystemExit as error:  # from a task, it would end the server
                raise Stopped(_("This workflow's code failed: %(cause)s", cause=repr(error))) from None

        works = [branch(work, self._next_id()) for work in branches]
        results = await asyncio.gather(*works, return_exceptions=True)
        for error in (each for each in results if isinstance(each, BaseException)):
            raise error
        return tuple(results)

    async def _check_doubts(self, server: str, tool: str) -> None:
        """Stops before a write, or before another workflow, which could send a doubtful figure on."""
        means = self._means
        doubts = [doubt for doubt in dict.fromkeys(means.doubts) if doubt not in means.accepted]
        if not doubts:
            return
        offers = await means.gate.list(means.ctx.user, server)
        is_write = any(offer.tool.name == tool and offer.tool.effect == "write" for offer in offers)
        if is_write or server == WORKFLOWS:
            raise Stopped(
                _(
                    "%(call)s was not run, since an earlier result is in doubt. %(doubts)s Correct the file, and "
                    "upload it again. If the doubt is harmless, the workflow's code can pass that result to "
                    "flow.accept_doubts.",
                    call=title(server, tool),
                    doubts=" ".join(doubts),
                )
            )

    def _next_id(self) -> str:
        if asyncio.current_task() is not self._task:
            raise Stopped(_("Steps side by side need flow.parallel, and each branch its own flow."))
        return id_at(self._branch or self._parent_id, next(self._places))

    async def _begin(self, kind: StepKind, name: str) -> Step:
        db, ctx, id = self._means.db, self._means.ctx, self._next_id()
        if earlier := await db.run(steps.replayed, id, "", name):
            return Step.model_validate(earlier)
        return await publish_step(db, ctx, steps.begin_own, id, kind, name, parent_id=self._parent_id)

    async def _see_through(self, step: Step, work: Callable[[str], Awaitable[T]], shown: Callable[[T], str]) -> T:
        async def end(outcome: Outcome) -> None:
            if step.status in OPEN:
                await publish_step(self._means.db, self._means.ctx, steps.end, step.id, outcome)

        began = time.perf_counter()
        try:
            value = await work(step.id)
        except Exception as error:
            await end(Outcome("error", str(error) if isinstance(error, GlassdeskError) else type(error).__name__))
            raise
        await end(Outcome("ok", storable(shown(value)), round((time.perf_counter() - began) * 1000) or None))
        return value


Branch = Callable[[Flow], Awaitable[T]]


def name_of(action: Callable[..., object]) -> str:
    return storable(getattr(action, "__name__", "stage"))[:200]


def named(name: str, action: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The same function, whose stage shows under another name."""

    async def renamed(*args: P.args, **kwargs: P.kwargs) -> T:
        return await action(*args, **kwargs)

    renamed.__name__ = name
    return renamed


def staged(action: Callable[Concatenate[Flow, P], Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> Branch[T]:
    """A stage, as a branch for `Flow.parallel`."""
    return lambda flow: flow.stage(action, *args, **kwargs)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value, fallback=repr).decode()
