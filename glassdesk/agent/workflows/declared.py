"""A workflow as a declared shape over a shared scope, which is checked for missing inputs before it can run."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Generic, TypeVar

from glassdesk.agent.workflows.actions import Action, Function, Scope, State, after, merged, names_of, types_taken_by
from glassdesk.agent.workflows.flow import Flow, Stopped, name_of
from glassdesk.core.i18n import _

T = TypeVar("T")

# A type holds while the scope has a value of it. A function takes values from the scope, as an action does.
Condition = type | Callable[..., bool]


class Node(ABC):
    @abstractmethod
    def outcomes(self, state: State) -> set[State]:
        """All that the scope may hold afterwards. Raises if something may be missing on the way."""

    @abstractmethod
    async def run(self, flow: Flow, scope: Scope) -> Scope: ...


Part = Node | Function


class Sequence(Node):
    def __init__(self, *parts: Part) -> None:
        self._nodes = list(map(_node, parts))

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
    """No part sees what another gives. Where two give the same type, the later one's stands."""

    def __init__(self, *parts: Part) -> None:
        self._nodes = list(map(_node, parts))

    def outcomes(self, state: State) -> set[State]:
        ways = product(*(node.outcomes(state) for node in self._nodes))
        return {after(state, [kind for each in way for kind in each - state]) for way in ways}

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        scopes = await flow.parallel(*(partial(node.run, scope=scope) for node in self._nodes))
        given = [(kind, value) for each in scopes for kind, value in each.items() if value is not scope.get(kind)]
        return merged(scope, dict(given))


class Branch(Node):
    def __init__(self, condition: Condition, then: Part, otherwise: Part | None = None) -> None:
        self._condition, self._ways = condition, {True: _node(then), False: _node(otherwise or Sequence())}

    def outcomes(self, state: State) -> set[State]:
        return {later for answer in _answers(self._condition, state) for later in self._ways[answer].outcomes(state)}

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        return await self._ways[_holds(self._condition, scope)].run(flow, scope)


class Loop(Node):
    """Runs its parts until the condition holds, which is asked first. After `at_most` rounds, the workflow stops."""

    def __init__(self, *parts: Part, until: Condition, at_most: int) -> None:
        self._body, self._until, self._at_most = Sequence(*parts), until, at_most

    def outcomes(self, state: State) -> set[State]:
        seen = [state]
        for each in seen:
            seen += self._body.outcomes(each) - set(seen) if False in _answers(self._until, each) else ()
        if not (ends := {each for each in seen if True in _answers(self._until, each)}):
            raise Stopped(_("A loop waits for %(name)s, which nothing in it gives.", name=name_of(self._until)))
        return ends

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        for _round in range(self._at_most):
            if _holds(self._until, scope):
                break
            scope = await self._body.run(flow, scope)
        if not _holds(self._until, scope):
            raise Stopped(_("%(name)s was not reached in %(n)d rounds.", name=name_of(self._until), n=self._at_most))
        return scope


class Declared(Generic[T]):
    """The parts in sequence, from a value of `inputs` to one of `output`."""

    def __init__(self, inputs: type, output: type[T], *parts: Part) -> None:
        self._inputs, self._output, self._body = inputs, output, Sequence(*parts)
        for state in self._body.outcomes(frozenset([inputs])):
            _require(_("The end"), (output,), state)

    async def run(self, flow: Flow, inputs: object) -> T:
        output: T = (await self._body.run(flow, {self._inputs: inputs}))[self._output]
        return output


class _Do(Node):
    def __init__(self, function: Function) -> None:
        self._action = Action.of(function)

    def outcomes(self, state: State) -> set[State]:
        _require(self._action.name, self._action.needs, state)
        return {after(state, [kind]) for kind in self._action.gives}

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        return merged(scope, await self._action.run(flow, scope))


def _node(part: Part) -> Node:
    return part if isinstance(part, Node) else _Do(part)


def _answers(condition: Condition, state: State) -> set[bool]:
    if isinstance(condition, type):
        return {condition in state}
    _require(name_of(condition), types_taken_by(condition), state)
    return {True, False}


def _holds(condition: Condition, scope: Scope) -> bool:
    if isinstance(condition, type):
        return condition in scope
    return bool(condition(*(scope[each] for each in types_taken_by(condition))))


def _require(name: str, needs: tuple[type, ...], state: State) -> None:
    if missing := set(needs) - state:
        raise Stopped(_("%(name)s needs %(types)s, which may be missing there.", name=name, types=names_of(missing)))
