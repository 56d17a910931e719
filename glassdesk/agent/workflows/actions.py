"""Defines actions, which are functions whose annotations say what they need and give, and the scope that they share.

A scope holds one value of each type.
"""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from glassdesk.agent.workflows.flow import Flow, Stopped, name_of
from glassdesk.core.i18n import _

Function = Callable[..., Awaitable[Any]]
Scope = dict[type, Any]
State = frozenset[type]  # the types in a scope


class Stage(BaseModel):
    """A scope holds one stage at a time. The next takes its place, so an action that takes one can run again."""


@dataclass(frozen=True)
class Action:
    function: Function
    needs: tuple[type, ...]
    gives: tuple[type, ...]  # it returns one of these
    cost: float = 1

    @classmethod
    def of(cls, function: Function, cost: float = 1) -> "Action":
        """Makes an action from a function's annotations. The function's first parameter is the flow."""
        result = get_type_hints(function).get("return")
        is_union = get_origin(result) in (Union, UnionType)
        gives = get_args(result) if is_union else (result,)
        return cls(function, types_taken_by(function, skip=1), _require_classes(gives, function), cost)

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def takes_a_stage(self) -> bool:
        return any(issubclass(each, Stage) for each in self.needs)

    @property
    def touches_stages(self) -> bool:
        return self.takes_a_stage or any(issubclass(each, Stage) for each in self.gives)

    async def run(self, flow: Flow, scope: Scope) -> Scope:
        """Runs the function as a stage, and returns a scope that holds only its result."""
        value = await flow.stage(self.function, *(scope[each] for each in self.needs))
        for kind in type(value).__mro__:
            if kind in self.gives:
                return {kind: value}
        raise Stopped(_("%(action)s did not return %(types)s.", action=self.name, types=names_of(self.gives)))


def types_taken_by(function: Callable[..., object], skip: int = 0) -> tuple[type, ...]:
    hints = get_type_hints(function)
    parameters = list(inspect.signature(function).parameters)[skip:]
    return _require_classes([hints.get(name) for name in parameters], function)


def state_after(state: State, given: Iterable[type]) -> State:
    """Returns the types in a scope once it has been given these. A stage replaces the one before, and None is lost."""
    for kind in given:
        if issubclass(kind, Stage):
            state = frozenset(each for each in state if not issubclass(each, Stage))
        if kind is not NoneType:
            state |= {kind}
    return state


def merge_scopes(scope: Scope, given: Scope) -> Scope:
    values = scope | given
    return {kind: values[kind] for kind in state_after(frozenset(scope), given)}


def names_of(types: Iterable[type]) -> str:
    return ", ".join(sorted(each.__name__ for each in types))


def _require_classes(hints: Iterable[Any], function: Callable[..., object]) -> tuple[type, ...]:
    if not all(isinstance(hint, type) for hint in hints):
        raise Stopped(
            _("%(action)s needs a class as each parameter's and its result's type.", action=name_of(function))
        )
    return tuple(hints)
