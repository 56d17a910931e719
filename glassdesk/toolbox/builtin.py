"""Declares and runs the tools that are built into Glassdesk. They are listed, switched and ruled on like any others."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from glassdesk.core.arguments import properties_of
from glassdesk.core.concurrency import Signal
from glassdesk.core.context import CallContext
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import Arguments, Effect, Result, Tool
from glassdesk.store.db.database import Database
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.listing import Listing
from glassdesk.toolbox.server import Server
from glassdesk.toolbox.signatures import schema_of

NOTHING_TO_START = ServerConfig(command="built-in")
# This limits each argument whose schema states no length.
MAX_ARGUMENT_LENGTH = 100_000

Method = TypeVar("Method", bound=Callable[..., Awaitable[Result]])


@dataclass(frozen=True)
class Builtin:
    tool: Tool
    # It takes the call's context, and the arguments by name. A `GlassdeskError` becomes the tool's refusal.
    run: Callable[..., Awaitable[Result]]
    # This says what an admin must do before the tool's server can be switched on.
    needs: str = ""


@dataclass(frozen=True)
class _Declaration:
    tool: Tool
    objection: Callable[[Any, Arguments], str] | None


def tool(
    server: str,
    effect: Effect,
    *,
    is_private: bool | None = None,
    objection: Callable[[Any, Arguments], str] | None = None,
    **flags: Any,
) -> Callable[[Method], Method]:
    """Declares an async method as a built-in tool.

    The method's name is the tool's name, and its docstring is the description that models read. Its first parameter
    after `self` takes the `CallContext`, and the others make up the schema. The gate checks the arguments against
    that schema, and they reach the method as the JSON values that they are, without conversion.

    A write needs approval by default. `is_private` says that it changes only the caller's own things, and needs none.
    `flags` are further fields of `Tool`. `objection` and `offered_if` are methods of the same class, and fill the
    fields of those names.
    """

    if is_private is None:
        is_private = effect == "read"

    def declare(method: Method) -> Method:
        name = method.__name__
        if not method.__doc__:
            raise TypeError(f"The tool {name} needs a docstring, which is its description.")
        description = " ".join(method.__doc__.split())
        schema = schema_of(method)
        definition = Tool(server, name, description, schema, effect, is_builtin=True, is_private=is_private, **flags)
        vars(method)["declaration"] = _Declaration(definition, objection)
        return method

    return declare


def tools_of(instance: object, needs: str = "") -> list[Builtin]:
    """Returns the tools that the instance's class declares, in the order in which they stand there."""
    builtins = []
    for name, member in vars(type(instance)).items():
        declaration = getattr(member, "declaration", None)
        if not isinstance(declaration, _Declaration):
            continue
        definition = declaration.tool
        if declaration.objection:
            definition = replace(definition, objection=partial(declaration.objection, instance))
        if definition.offered_if:
            definition = replace(definition, offered_if=partial(definition.offered_if, instance))
        builtins.append(Builtin(definition, getattr(instance, name), needs))
    return builtins


def definition_of(method: Callable[..., Awaitable[Result]]) -> Tool:
    """Returns the tool that a method declares, for code that needs its name or schema and has no instance."""
    declaration: _Declaration = vars(method)["declaration"]
    return declaration.tool


def _with_limit(tool: Tool) -> Tool:
    """Makes the tool object to an argument that is too long.

    The limit stands beside the schema and not in it, since stored routines name the schema's version.
    """

    def object_to(arguments: Arguments) -> str:
        for name, value in arguments.items():
            has_own_limit = "maxLength" in properties_of(tool.schema).get(name, {})
            if not has_own_limit and _length_of(value) > MAX_ARGUMENT_LENGTH:
                return _("%(name)s is longer than %(n)d characters", name=name, n=MAX_ARGUMENT_LENGTH)
        if tool.objection:
            return tool.objection(arguments)
        return ""

    return replace(tool, objection=object_to)


def _length_of(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    return len(json.dumps(value, ensure_ascii=False))


class BuiltinServer(Server):
    builtin = True

    def __init__(
        self, name: str, tools: Sequence[Builtin], enabled: bool, db: Database, settings: Settings, changes: Signal
    ) -> None:
        needs = tools[0].needs
        super().__init__(name, NOTHING_TO_START, enabled and not needs, db, settings, changes)
        self._runs = {each.tool.name: each.run for each in tools}
        self.own.listing = Listing([_with_limit(each.tool) for each in tools])
        self.status = "up" if self.enabled else "off"
        self.error = needs or None

    async def call(self, tool: Tool, arguments: Arguments, context: CallContext) -> Result:
        try:
            return await self._runs[tool.name](context, **arguments)
        except GlassdeskError as error:
            return Result(str(error), is_error=True)

    async def refresh(self) -> bool:
        return True

    async def _keep_connected(self) -> None:
        pass
