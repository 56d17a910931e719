"""Finds by A* the cheapest actions that lead to a goal, runs those that are ready, and plans again.

If an action may give one of several types, a plan assumes the one that suits it.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Generic, TypeVar

from glassdesk.agent.workflows.actions import Action, Function, Scope, State, merge_scopes, names_of, state_after
from glassdesk.agent.workflows.flow import Flow, Stopped
from glassdesk.core.i18n import _
from glassdesk.core.tools import label

T = TypeVar("T")

MAX_ROUNDS = 50
MAX_STATES = 20_000

# A move is an action, with the type that it is hoped to give.
Move = tuple[Action, type]
# A position is the scope's types, and the actions that are used up. An action that takes a stage is never used up.
Position = tuple[State, frozenset[Action]]


class Planner(Generic[T]):
    def __init__(self, goal: type[T], *actions: Function, costs: Mapping[Function, float] | None = None) -> None:
        costs = costs or {}
        self._goal = goal
        self._actions = [Action.of(function, costs.get(function, 1)) for function in actions]

    async def run(self, flow: Flow, *given: object) -> T:
        scope: Scope = {type(each): each for each in given}
        spent: frozenset[Action] = frozenset()
        expected: list[Move] = []
        for round_number in range(MAX_ROUNDS):
            if self._goal in scope:
                reached: T = scope[self._goal]
                return reached
            moves = find_plan(self._actions, (frozenset(scope), spent), self._goal)
            if moves != expected:
                heading = _("Plan") if round_number == 0 else _("New plan")
                await flow.note(heading, _format_plan(moves))
            ready = _pick_ready(moves, frozenset(scope))
            for gained in await flow.parallel(*(partial(action.run, scope=scope) for action in ready)):
                scope = merge_scopes(scope, gained)
            spent |= {action for action in ready if not action.takes_a_stage}
            expected = [(action, kind) for action, kind in moves if action not in ready]
        raise Stopped(_("%(name)s was not reached in %(n)d rounds.", name=self._goal.__name__, n=MAX_ROUNDS))


def find_plan(actions: Sequence[Action], start: Position, goal: type) -> list[Move]:
    order = count()
    best_costs = {start: 0.0}
    # The lowest estimate is taken first. Among equals it is the one that has come furthest, and then the oldest.
    frontier = [(0.0, 0.0, next(order), start, list[Move]())]
    while frontier:
        _estimate, negated_cost, _order, position, moves = heapq.heappop(frontier)
        state, _spent = position
        if goal in state:
            return moves
        if len(best_costs) > MAX_STATES:
            raise Stopped(_("There are too many ways to combine these actions: declare their order instead."))
        for (action, kind), later in _possible_moves(actions, position):
            cost = action.cost - negated_cost
            if cost < best_costs.get(later, math.inf):
                best_costs[later] = cost
                estimate = cost + _estimate_cost(actions, later, goal)
                if estimate < math.inf:
                    heapq.heappush(frontier, (estimate, -cost, next(order), later, [*moves, (action, kind)]))
    raise Stopped(_explain_no_plan(actions, start, goal))


def _possible_moves(actions: Sequence[Action], position: Position) -> Iterator[tuple[Move, Position]]:
    """Yields each move that gains a type, with the position that it leads to."""
    state, spent = position
    for action in actions:
        if action in spent or not state.issuperset(action.needs):
            continue
        spent_after = spent if action.takes_a_stage else spent | {action}
        for kind in action.gives:
            if kind not in state:
                yield (action, kind), (state_after(state, [kind]), spent_after)


def _estimate_cost(actions: Sequence[Action], position: Position, goal: type) -> float:
    """Estimates the cost that remains, and never too high.

    It is the cost of the dearest chain to the goal, or of the actions that no plan can do without, if that is more.
    """
    state, spent = position
    usable = [action for action in actions if action not in spent]
    needed = [goal]
    unavoidable: set[Action] = set()
    for kind in needed:  # the list grows by what each unavoidable action needs
        if kind in state:
            continue
        givers = [action for action in usable if kind in action.gives]
        if len(givers) == 1:
            unavoidable.add(givers[0])
            needed += set(givers[0].needs) - set(needed)
    chain_cost = _find_chain_costs(usable, state).get(goal, math.inf)
    return max(chain_cost, sum(action.cost for action in unavoidable))


def _find_chain_costs(actions: Sequence[Action], state: State) -> dict[type, float]:
    """Returns the cost of the dearest chain that each type needs, if no stage ever left the scope.

    A type that cannot be had even then is omitted.
    """
    costs = dict.fromkeys(state, 0.0)
    before = None
    while costs != before:
        before = dict(costs)
        for action in actions:
            cost = action.cost + max((costs.get(each, math.inf) for each in action.needs), default=0)
            costs |= {kind: cost for kind in action.gives if cost < costs.get(kind, math.inf)}
    return costs


def _explain_no_plan(actions: Sequence[Action], position: Position, goal: type) -> str:
    state, spent = position
    usable = [action for action in actions if action not in spent]
    reachable = _find_chain_costs(usable, state)
    if goal in reachable:
        return _("There is no plan for %(goal)s: it needs types that cannot be had together.", goal=goal.__name__)
    lacking = [goal]
    for kind in lacking:  # the list grows by what the givers of each type lack in turn
        givers = [action for action in usable if kind in action.gives]
        needs = {need for action in givers for need in action.needs}
        lacking += needs - {*reachable, *lacking}
    roots = [kind for kind in lacking if not any(kind in action.gives for action in usable)]
    names = {"goal": goal.__name__, "types": names_of(roots or lacking)}
    return _("There is no plan for %(goal)s: nothing can give %(types)s.", **names)


def _pick_ready(moves: Sequence[Move], state: State) -> list[Action]:
    """Returns the actions that wait for no other.

    Stages follow one another, so of the actions that take or give a stage, only the first can be ready.
    """
    first = next((action for action, _kind in moves if action.touches_stages), None)
    candidates = dict.fromkeys(action for action, _kind in moves if action is first or not action.touches_stages)
    return [action for action in candidates if state.issuperset(action.needs)]


def _format_plan(moves: Sequence[Move]) -> str:
    return "\n".join(f"{n}. {label(action.name)} → {kind.__name__}" for n, (action, kind) in enumerate(moves, 1))
