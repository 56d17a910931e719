"""Functions that say by their annotations what they need and give, and the scope that they share.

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
    gives: tuple[type, ...]  # one of these
    cost: float = 1

    @classmethod
    def of(cls, function: Function, cost: float = 1) -> "Action":
        """Its first parameter is the flow."""
        hints = get_type_hints(function)
        result = hints.get("return")
        gives = get_args(result) if get_origin(result) in (Union, UnionType) else (result,)
        return cls(function, types_taken_by(function, skip=1), _classes(gives, function), cost)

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
        """Returns what it has given."""
        value = await flow.stage(self.function, *(scope[each] for each in self.needs))
        if (kind := next((each for each in type(value).__mro__ if each in self.gives), None)) is None:
            raise Stopped(_("%(action)s did not return %(types)s.", action=self.name, types=names_of(self.gives)))
        return {kind: value}


def types_taken_by(function: Callable[..., object], skip: int = 0) -> tuple[type, ...]:
    hints = get_type_hints(function)
    return _classes([hints.get(name) for name in list(inspect.signature(function).parameters)[skip:]], function)


def after(state: State, given: Iterable[type]) -> State:
    for kind in given:
        state = frozenset(each for each in state if not (issubclass(kind, Stage) and issubclass(each, Stage)))
        state |= {kind} - {NoneType}
    return state


def merged(scope: Scope, given: Scope) -> Scope:
    return {kind: (scope | given)[kind] for kind in after(frozenset(scope), given)}


def names_of(types: Iterable[type]) -> str:
    return ", ".join(sorted(each.__name__ for each in types))


def _classes(hints: Iterable[Any], function: Callable[..., object]) -> tuple[type, ...]:
    if not all(isinstance(hint, type) for hint in hints):
        raise Stopped(
            _("%(action)s needs a class as each parameter's and its result's type.", action=name_of(function))
        )
    return tuple(hints)
