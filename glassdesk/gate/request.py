"""What passes through the gate, and the two shapes of a stage."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from sqlmodel import Session

from glassdesk.core.concurrency import Signal
from glassdesk.core.context import REHEARSING, RunContext
from glassdesk.core.errors import StorageError
from glassdesk.core.steps import Approval, Origin, Outcome, Step, Verdict
from glassdesk.core.tools import Arguments, Tool
from glassdesk.core.users import User
from glassdesk.gate.catalogue import AvailableTool, Catalogue
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import publish_step
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masker import Masker
from glassdesk.text.masking.placeholders import Secret, put_back

P = ParamSpec("P")
T = TypeVar("T")

# What a person does wakes a wait at once. If that news is lost, or comes from a command, it is found by looking.
POLL_SECONDS = 3


@dataclass(frozen=True)
class Call:
    server: str
    tool: str
    # Text if a model sent something other than a JSON object: the call is recorded, and refused.
    arguments: Arguments | str
    message_id: str | None = None
    id: str = field(default_factory=new_id)
    parent_id: str | None = None
    # A routine knows where each argument comes from.
    origins: Mapping[str, Origin] = field(default_factory=dict)
    # The servers and names of the tools that a model chose it from.
    offered: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class GivenApproval:
    """A person's approval of exactly this call."""

    approver: User
    card: Approval


@dataclass(frozen=True)
class Request:
    call: Call
    ctx: RunContext
    db: Database
    catalogue: Catalogue
    # Fires when a person has decided an approval or answered a question.
    decisions: Signal
    # Fires when someone's inbox has changed.
    inboxes: Signal
    # Each is set by one stage, for those after it.
    found: tuple[AvailableTool, AccessSnapshot] | None = None
    verdict: Verdict = Verdict("deny", "")  # noqa: RUF009
    warnings: Sequence[str] = ()
    approval: GivenApproval | None = None
    secrets: Mapping[str, Secret] = field(default_factory=dict)  # that the arguments' placeholders stand for
    # The arguments as the tool gets them, if secrets or files have been put in. Nothing else may see these.
    filled_arguments: Arguments | None = None

    @property
    def available(self) -> AvailableTool:
        assert self.found
        return self.found[0]

    @property
    def tool(self) -> Tool:
        return self.available.tool

    @property
    def access(self) -> AccessSnapshot:
        assert self.found
        return self.found[1]

    @property
    def arguments(self) -> Arguments:
        """Once they have been validated."""
        assert isinstance(self.call.arguments, dict)
        return self.call.arguments

    @property
    def outgoing_arguments(self) -> Arguments:
        return self.arguments if self.filled_arguments is None else self.filled_arguments

    @property
    def masker(self) -> Masker:
        return Masker.of(self.access.controls).with_known(secret.value for secret in self.secrets.values())

    def put_secrets_back(self, arguments: Arguments) -> Arguments:
        return put_back(arguments, self.secrets, self.masker) if self.secrets else arguments

    @property
    def is_write(self) -> bool:
        return self.tool.effect == "write"

    @property
    def is_simulated(self) -> bool:
        is_rehearsal = self.ctx.mode in REHEARSING or self.access.controls.rehearsal
        was_promised = self.approval is not None and self.approval.card.simulated
        return self.verdict.policy == "mock" or was_promised or (is_rehearsal and self.is_write)

    async def publish(
        self,
        change: Callable[Concatenate[Session, int, RunContext, P], StepRow],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Step:
        return await publish_step(self.db, self.ctx, change, *args, **kwargs)

    async def wait_for_person(self, look: Callable[[Session], T | None]) -> T:
        with self.ctx.clock.paused():
            while True:
                someone_decided = self.decisions.next()
                with suppress(StorageError):  # a long outage must not empty every inbox
                    if found := await self.db.run(look):
                        return found
                await self.decisions.until(someone_decided, POLL_SECONDS)


# A check returns the request, with what it has found out, or else the outcome that refuses it.
Check = Callable[[Request], Awaitable[Request | Outcome]]
# A wrapper stands around the call to the tool. It answers by itself, or it proceeds and may change the outcome.
Next = Callable[[Request], Awaitable[Outcome]]
Wrapper = Callable[[Request, Next], Awaitable[Outcome]]


def chain(wrappers: Sequence[Wrapper], last: Next) -> Next:
    def wrap(wrapper: Wrapper, proceed: Next, request: Request) -> Awaitable[Outcome]:
        return wrapper(request, proceed)

    for wrapper in reversed(wrappers):
        last = partial(wrap, wrapper, last)
    return last
