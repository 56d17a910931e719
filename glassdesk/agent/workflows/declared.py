"""Builds a workflow from actions in a declared order, which is checked for missing inputs before it can run."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Generic, TypeVar

from glassdesk.agent.workflows.actions import (
    Action,
    Function,
    Scope,
    State,
    merge_scopes,
    names_of,
    state_after,
    types_taken_by,
)
from glassdesk.agent.workflows.flow import Flow, Stopped, name_of
from glassdesk.core.i18n import _

T = TypeVar("T")

# A type is true while the scope has a value of it. A function takes values from the scope, as an action does.
Condition = type | Callable[..., bool]


class Node(ABC):
    @abstractmethod
    def outcomes(self, state: State) -> set[State]:
        """Returns every state that the scope may be in afterwards. Raises `Stopped` if an input may be missing."""

    @abstractmethod
    async def run(self, flow: Flow, scope: Scope) -> Scope: ...


Part = Node | Function


class Sequence(Node):
    def __init__(self, *parts: Part) -> None:
        self._nodes = list(map(_node_for, parts))

    def outcomes(self, state: State) -> set[State]:
        states = {state}
        for node in self._nodes:
            states = {later for each in states for later in node.outcomes(each)}
        return states

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        for node in self._nodes:
            scope = await node.run(flow, scope)
        return scope


class Parallel(Node):
    """The parts run side by side, and none sees what another gives. If two give the same type, the later one wins."""

    def __init__(self, *parts: Part) -> None:
        self._nodes = list(map(_node_for, parts))

    def outcomes(self, state: State) -> set[State]:
        outcomes = set()
        for combination in product(*(node.outcomes(state) for node in self._nodes)):
            gained = [kind for outcome in combination for kind in outcome - state]
            outcomes.add(state_after(state, gained))
        return outcomes

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        scopes = await flow.parallel(*(partial(node.run, scope=scope) for node in self._nodes))
        given: Scope = {}
        for branch_scope in scopes:
            given |= {kind: value for kind, value in branch_scope.items() if value is not scope.get(kind)}
        return merge_scopes(scope, given)


class Branch(Node):
    def __init__(self, condition: Condition, then: Part, otherwise: Part | None = None) -> None:
        self._condition = condition
        self._ways = {True: _node_for(then), False: _node_for(otherwise or Sequence())}

    def outcomes(self, state: State) -> set[State]:
        outcomes: set[State] = set()
        for answer in _possible_answers(self._condition, state):
            outcomes.update(self._ways[answer].outcomes(state))
        return outcomes

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        return await self._ways[_is_met(self._condition, scope)].run(flow, scope)


class Loop(Node):
    """A loop runs its parts until the condition is met, and checks that first. After `at_most` rounds, it fails."""

    def __init__(self, *parts: Part, until: Condition, at_most: int) -> None:
        self._body = Sequence(*parts)
        self._until = until
        self._at_most = at_most

    def outcomes(self, state: State) -> set[State]:
        seen = [state]
        for each in seen:  # the list grows until a round leads to no new state
            if False in _possible_answers(self._until, each):
                seen += self._body.outcomes(each) - set(seen)
        ends = {each for each in seen if True in _possible_answers(self._until, each)}
        if not ends:
            raise Stopped(_("A loop waits for %(name)s, which nothing in it gives.", name=name_of(self._until)))
        return ends

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        for _round in range(self._at_most):
            if _is_met(self._until, scope):
                break
            scope = await self._body.run(flow, scope)
        if not _is_met(self._until, scope):
            raise Stopped(_("%(name)s was not reached in %(n)d rounds.", name=name_of(self._until), n=self._at_most))
        return scope


class Declared(Generic[T]):
    """A declared workflow runs its parts in sequence, to get from a value of `inputs` to a value of `output`."""

    def __init__(self, inputs: type, output: type[T], *parts: Part) -> None:
        self._inputs = inputs
        self._output = output
        self._body = Sequence(*parts)
        for state in self._body.outcomes(frozenset([inputs])):
            _require(_("The end"), (output,), state)

    async def run(self, flow: Flow, inputs: object) -> T:
        scope = await self._body.run(flow, {self._inputs: inputs})
        output: T = scope[self._output]
        return output


class _ActionNode(Node):
    def __init__(self, function: Function) -> None:
        self._action = Action.of(function)

    def outcomes(self, state: State) -> set[State]:
        _require(self._action.name, self._action.needs, state)
        return {state_after(state, [kind]) for kind in self._action.gives}

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        return merge_scopes(scope, await self._action.run(flow, scope))


def _node_for(part: Part) -> Node:
    return part if isinstance(part, Node) else _ActionNode(part)


def _possible_answers(condition: Condition, state: State) -> set[bool]:
    if isinstance(condition, type):
        return {condition in state}
    _require(name_of(condition), types_taken_by(condition), state)
    return {True, False}


def _is_met(condition: Condition, scope: Scope) -> bool:
    if isinstance(condition, type):
        return condition in scope
    return bool(condition(*(scope[each] for each in types_taken_by(condition))))


def _require(name: str, needs: tuple[type, ...], state: State) -> None:
    missing = set(needs) - state
    if missing:
        raise Stopped(_("%(name)s needs %(types)s, which may be missing there.", name=name, types=names_of(missing)))
