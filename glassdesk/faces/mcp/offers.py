"""The tools that a user is offered at /mcp, each with the way to begin its run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from mcp import types

from glassdesk.agent.aliases import alias
from glassdesk.agent.assistants import Assistant
from glassdesk.agent.schemas import as_one_object
from glassdesk.core.tools import Arguments, Tool, title
from glassdesk.core.users import User
from glassdesk.features.routines.launcher import Launcher, Runnable, check_inputs
from glassdesk.gate.request import Call
from glassdesk.runtime.run import Run
from glassdesk.runtime.runtime import Runtime

CALLER = "mcp"
FOLLOW_UP, CANCEL = "follow_up", "cancel_run"


@dataclass(frozen=True)
class Offered:
    tool: types.Tool
    begin: Callable[[Arguments], Awaitable[Run]]


def _object(required: list[str], **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


_MESSAGE = _object(
    ["message"], message={"type": "string"}, thread_id={"type": "string", "description": "To go on in an earlier chat"}
)
_RUN_ID = {"type": "string"}
ON_RUNS = {
    FOLLOW_UP: types.Tool(
        name=FOLLOW_UP,
        description="Get the outcome of a run that had to wait for a person.",
        inputSchema=_object(["run_id"], run_id=_RUN_ID, wait_seconds={"type": "number", "minimum": 0, "maximum": 300}),
        annotations=types.ToolAnnotations(readOnlyHint=True),
    ),
    CANCEL: types.Tool(name=CANCEL, description="Stop a run.", inputSchema=_object(["run_id"], run_id=_RUN_ID)),
}


async def offered_to(user: User, runtime: Runtime) -> dict[str, Offered]:
    await runtime.toolbox.settled(user)
    found = [_of_assistant(each, user, runtime) for each in runtime.assistants.all.values()]
    found += [_of_runnable(each, user, runtime) for each in await runtime.service(Launcher).runnables(user)]
    found += [_of_tool(each.tool, user, runtime) for each in await runtime.gate.list(user) if each.settings.published]
    return {each.tool.name: each for each in reversed(found)}


def _of_assistant(assistant: Assistant, user: User, runtime: Runtime) -> Offered:
    async def begin(arguments: Arguments) -> Run:
        check_inputs(arguments, _MESSAGE)
        start = partial(runtime.sessions.start, caller=CALLER, assistant=assistant.name)
        return await start(user, arguments["message"], thread_id=arguments.get("thread_id"))

    words = f"Ask this assistant of Glassdesk. {assistant.description}".strip()
    return Offered(
        types.Tool(name=f"ask_{assistant.name}", title=assistant.title, description=words, inputSchema=_MESSAGE), begin
    )


def _of_runnable(runnable: Runnable, user: User, runtime: Runtime) -> Offered:
    async def begin(arguments: Arguments) -> Run:
        return await runtime.service(Launcher).start(user, runnable.work(arguments), caller=CALLER)

    name = alias(f"{runnable.kind}s", runnable.name)
    return Offered(
        types.Tool(name=name, title=runnable.title, description=runnable.description, inputSchema=runnable.form), begin
    )


def _of_tool(tool: Tool, user: User, runtime: Runtime) -> Offered:
    async def begin(arguments: Arguments) -> Run:
        return await runtime.sessions.start_call(user, Call(tool.server, tool.name, arguments), caller=CALLER)

    described = types.Tool(
        name=alias(tool.server, tool.name),
        title=title(tool.server, tool.name),
        description=tool.description,
        inputSchema={**as_one_object(tool.schema), "type": "object"},
        annotations=types.ToolAnnotations(readOnlyHint=tool.effect == "read"),
    )
    return Offered(described, begin)
