"""Lists the tools that a user can call at /mcp, each with the function that begins its run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from mcp import types

from glassdesk.agent.aliases import alias_for
from glassdesk.agent.assistants import Assistant
from glassdesk.agent.schemas import as_one_object
from glassdesk.core.tools import Arguments, Tool, title
from glassdesk.core.users import User
from glassdesk.features.routines.checks import check_inputs
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Runnable
from glassdesk.gate.request import Call
from glassdesk.runtime.run import Run
from glassdesk.runtime.runtime import Runtime

CALLER = "mcp"
FOLLOW_UP = "follow_up"
CANCEL = "cancel_run"


@dataclass(frozen=True)
class PublishedTool:
    tool: types.Tool
    begin: Callable[[Arguments], Awaitable[Run]]


def _object_schema(required: list[str], **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


_MESSAGE = _object_schema(
    ["message"], message={"type": "string"}, thread_id={"type": "string", "description": "To go on in an earlier chat"}
)
_RUN_ID = {"type": "string"}
# These tools act on a run that has been begun.
RUN_TOOLS = {
    FOLLOW_UP: types.Tool(
        name=FOLLOW_UP,
        description="Get the outcome of a run that had to wait for a person.",
        inputSchema=_object_schema(
            ["run_id"], run_id=_RUN_ID, wait_seconds={"type": "number", "minimum": 0, "maximum": 300}
        ),
        annotations=types.ToolAnnotations(readOnlyHint=True),
    ),
    CANCEL: types.Tool(name=CANCEL, description="Stop a run.", inputSchema=_object_schema(["run_id"], run_id=_RUN_ID)),
}


async def published_tools_for(user: User, runtime: Runtime) -> dict[str, PublishedTool]:
    """Returns the assistants, routines, workflows and published tools by name. The first to have a name keeps it."""
    await runtime.toolbox.settled(user)
    found = [_tool_for_assistant(each, user, runtime) for each in runtime.assistants.all.values()]
    found += [_tool_for_runnable(each, user, runtime) for each in await runtime.service(Launcher).list_runnables(user)]
    for available in await runtime.gate.list(user):
        if available.settings.published:
            found.append(_tool_for_call(available.tool, user, runtime))
    return {each.tool.name: each for each in reversed(found)}


def _tool_for_assistant(assistant: Assistant, user: User, runtime: Runtime) -> PublishedTool:
    async def begin(arguments: Arguments) -> Run:
        check_inputs(arguments, _MESSAGE)
        return await runtime.sessions.start(
            user, arguments["message"], caller=CALLER, assistant=assistant.name, thread_id=arguments.get("thread_id")
        )

    description = f"Ask this assistant of Glassdesk. {assistant.description}".strip()
    described = types.Tool(
        name=f"ask_{assistant.name}", title=assistant.title, description=description, inputSchema=_MESSAGE
    )
    return PublishedTool(described, begin)


def _tool_for_runnable(runnable: Runnable, user: User, runtime: Runtime) -> PublishedTool:
    async def begin(arguments: Arguments) -> Run:
        return await runtime.service(Launcher).start(user, runnable.work(arguments), caller=CALLER)

    name = alias_for(f"{runnable.kind}s", runnable.name)
    described = types.Tool(
        name=name, title=runnable.title, description=runnable.description, inputSchema=runnable.schema
    )
    return PublishedTool(described, begin)


def _tool_for_call(tool: Tool, user: User, runtime: Runtime) -> PublishedTool:
    async def begin(arguments: Arguments) -> Run:
        return await runtime.sessions.start_call(user, Call(tool.server, tool.name, arguments), caller=CALLER)

    described = types.Tool(
        name=alias_for(tool.server, tool.name),
        title=title(tool.server, tool.name),
        description=tool.description,
        inputSchema={**as_one_object(tool.schema), "type": "object"},
        annotations=types.ToolAnnotations(readOnlyHint=tool.effect == "read"),
    )
    return PublishedTool(described, begin)
