"""Finds by A* the cheapest actions that lead to a goal, runs those that are ready, and plans again.

Of an action that may give one of several types, a plan assumes the one that suits it.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Generic, TypeVar

from glassdesk.agent.workflows.actions import Action, Function, Scope, State, after, merged, names_of
from glassdesk.agent.workflows.flow import Flow, Stopped
from glassdesk.core.i18n import _
from glassdesk.core.tools import label

T = TypeVar("T")

MAX_ROUNDS, MAX_STATES = 50, 20_000

Move = tuple[Action, type]  # with what it is hoped to give
# The scope's types, and the actions that are used up. One that takes a stage never is.
Position = tuple[State, frozenset[Action]]


class Planner(Generic[T]):
    def __init__(self, goal: type[T], *actions: Function, costs: Mapping[Function, float] | None = None) -> None:
        self._goal, self._actions = goal, [Action.of(each, (costs or {}).get(each, 1)) for each in actions]

    async def run(self, flow: Flow, *given: object) -> T:
        scope: Scope = {type(each): each for each in given}
        spent, expected = frozenset[Action](), list[Move]()
        for _round in range(MAX_ROUNDS):
            if self._goal in scope:
                reached: T = scope[self._goal]
                return reached
            moves = plan(self._actions, (frozenset(scope), spent), self._goal)
            if moves != expected:
                await flow.note(_("New plan") if _round else _("Plan"), _in_words(moves))
            ready = _ready(moves, frozenset(scope))
            for gained in await flow.parallel(*(partial(action.run, scope=scope) for action in ready)):
                scope = merged(scope, gained)
            spent |= {action for action in ready if not action.takes_a_stage}
            expected = [move for move in moves if move[0] not in ready]
        raise Stopped(_("%(name)s was not reached in %(n)d rounds.", name=self._goal.__name__, n=MAX_ROUNDS))


def plan(actions: Sequence[Action], start: Position, goal: type) -> list[Move]:
    order, best = count(), {start: 0.0}
    frontier = [(0.0, 0.0, next(order), start, list[Move]())]
    while frontier:
        _estimate, negated_cost, _order, position, moves = heapq.heappop(frontier)
        if goal in position[0]:
            return moves
        if len(best) > MAX_STATES:
            raise Stopped(_("There are too many ways to combine these actions: declare their order instead."))
        for move, later in _moves(actions, position):
            if (cost := move[0].cost - negated_cost) < best.get(later, math.inf):
                best[later] = cost
                if (estimate := cost + _least_cost(actions, later, goal)) < math.inf:
                    heapq.heappush(frontier, (estimate, -cost, next(order), later, [*moves, move]))
    raise Stopped(_why_not(actions, start, goal))


def _moves(actions: Sequence[Action], position: Position) -> Iterator[tuple[Move, Position]]:
    state, spent = position
    for action in actions:
        if action not in spent and state.issuperset(action.needs):
            for kind in (each for each in action.gives if each not in state):
                yield (action, kind), (after(state, [kind]), spent if action.takes_a_stage else spent | {action})


def _least_cost(actions: Sequence[Action], position: Position, goal: type) -> float:
    """Never too much: the larger of the dearest chain to the goal, and the actions that no plan can do without."""
    usable = [action for action in actions if action not in position[1]]
    needed, unavoidable = [goal], set[Action]()
    for kind in (each for each in needed if each not in position[0]):
        if len(givers := [action for action in usable if kind in action.gives]) == 1:
            unavoidable.add(givers[0])
            needed += set(givers[0].needs) - set(needed)
    return max(_chain_costs(usable, position[0]).get(goal, math.inf), sum(action.cost for action in unavoidable))


def _chain_costs(actions: Sequence[Action], state: State) -> dict[type, float]:
    """Of each type that could be had if no stage ever left the scope."""
    costs, before = dict.fromkeys(state, 0.0), None
    while costs != before:
        before = dict(costs)
        for action in actions:
            cost = action.cost + max((costs.get(each, math.inf) for each in action.needs), default=0)
            costs |= {kind: cost for kind in action.gives if cost < costs.get(kind, math.inf)}
    return costs


def _why_not(actions: Sequence[Action], position: Position, goal: type) -> str:
    usable = [action for action in actions if action not in position[1]]
    reachable, lacking = _chain_costs(usable, position[0]), [goal]
    if goal in reachable:
        return _("There is no plan for %(goal)s: it needs types that cannot be had together.", goal=goal.__name__)
    for kind in lacking:
        lacking += {need for each in usable if kind in each.gives for need in each.needs} - {*reachable, *lacking}
    roots = [kind for kind in lacking if not any(kind in action.gives for action in usable)]
    names = {"goal": goal.__name__, "types": names_of(roots or lacking)}
    return _("There is no plan for %(goal)s: nothing can give %(types)s.", **names)


def _ready(moves: Sequence[Move], state: State) -> list[Action]:
    """Those that wait for no other. Stages follow one another, so only the first that touches one is among them."""
    first = next((action for action, _kind in moves if action.touches_stages), None)
    candidates = dict.fromkeys(action for action, _kind in moves if action is first or not action.touches_stages)
    return [action for action in candidates if state.issuperset(action.needs)]


def _in_words(moves: Sequence[Move]) -> str:
    return "\n".join(f"{n}. {label(action.name)} → {kind.__name__}" for n, (action, kind) in enumerate(moves, 1))
