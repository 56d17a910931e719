"""Offers common ways to put stages together."""

from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from glassdesk.agent.workflows.flow import Flow, Stopped, name_of, rename, staged
from glassdesk.core.i18n import _
from glassdesk.core.tools import label

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
K = TypeVar("K", bound=Hashable)

Work = Callable[[Flow, T], Awaitable[U]]


@dataclass(frozen=True)
class Check(Generic[T]):
    """A check stands between two stages of a chain. If its function names a fault, the chain stops with that."""

    fault_in: Callable[[T], str | None]


@dataclass(frozen=True)
class Tally(Generic[K]):
    winner: K
    votes: list[K]

    @property
    def is_unanimous(self) -> bool:
        return len(set(self.votes)) == 1


@dataclass(frozen=True)
class Refined(Generic[T]):
    value: T
    faults: Sequence[str]  # those that the value still has
    revisions: int


async def chain(flow: Flow, value: Any, *links: Work[Any, Any] | Check[Any]) -> Any:
    """Runs the stages in order, and gives each what the one before returned."""
    for link in links:
        if not isinstance(link, Check):
            value = await flow.stage(link, value)
        elif fault := link.fault_in(value):
            raise Stopped(fault)
    return value


async def sections(flow: Flow, work: Work[T, U], parts: Iterable[T]) -> list[U]:
    """Runs the same work on each part, side by side. The results keep the parts' order."""
    numbered = (staged(rename(f"{name_of(work)} {number}", work), part) for number, part in enumerate(parts, 1))
    return list(await flow.parallel(*numbered))


async def vote(flow: Flow, voters: Sequence[Work[T, K]], subject: T) -> Tally[K]:
    """Asks each voter, and counts the answers. In a tie, the answer that an earlier voter gave wins."""
    votes = list(await flow.parallel(*(staged(voter, subject) for voter in voters)))
    return Tally(Counter(votes).most_common(1)[0][0], votes)


async def route(flow: Flow, choose: Work[T, K], routes: Mapping[K, Work[T, U]], subject: T) -> U:
    """Runs the route that `choose` names."""
    choice = await flow.stage(choose, subject)
    if choice not in routes:
        raise Stopped(_("%(stage)s chose %(choice)s, which has no route.", stage=label(name_of(choose)), choice=choice))
    return await flow.stage(routes[choice], subject)


async def orchestrate(
    flow: Flow, split: Work[T, Sequence[U]], worker: Work[U, V], task: T, *, at_most: int = 8
) -> list[V]:
    """Runs a worker for each piece that `split` returns."""
    pieces = await flow.stage(split, task)
    if not 1 <= len(pieces) <= at_most:
        raise Stopped(
            _("The task was split into %(n)d pieces, and may have 1 to %(most)d.", n=len(pieces), most=at_most)
        )
    return await sections(flow, worker, pieces)


async def refine(
    flow: Flow,
    evaluate: Work[T, Sequence[str]],
    revise: Callable[[Flow, T, Sequence[str]], Awaitable[T]],
    draft: T,
    *,
    at_most: int = 3,
) -> Refined[T]:
    """Revises while `evaluate` names faults. What is returned has always been evaluated."""
    revisions = 0
    faults = await flow.stage(evaluate, draft)
    while faults and revisions < at_most:
        draft = await flow.stage(revise, draft, faults)
        revisions += 1
        faults = await flow.stage(evaluate, draft)
    return Refined(draft, faults, revisions)
