"""What /mcp answers, for one user. No tool here can approve: that is left to a person."""

import json
from collections.abc import Iterable
from importlib.metadata import version
from itertools import count
from typing import Any

from mcp import McpError, types
from mcp.server.lowlevel import Server
from mcp.server.lowlevel.helper_types import ReadResourceContents
from pydantic import AnyUrl

from glassdesk.agent.assistants import Starter
from glassdesk.core.errors import GlassdeskError, Invalid, NotFound
from glassdesk.core.events import StepEvent
from glassdesk.core.feed import until_settled
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import Arguments
from glassdesk.core.users import User
from glassdesk.faces.agent_replies import words_on
from glassdesk.faces.mcp.offers import CANCEL, FOLLOW_UP, ON_RUNS, offered_to
from glassdesk.features.reports.service import Exports
from glassdesk.features.routines.launcher import check_inputs
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.runtime import Runtime
from glassdesk.store import files
from glassdesk.web.views.wording import headline

FILES = "glassdesk://files/"
RESOURCE_NOT_FOUND = -32002


def server_for(runtime: Runtime, user: User) -> Any:
    server: Any = Server("Glassdesk", version("glassdesk"))
    handlers = _Handlers(runtime, user, server)
    server.list_tools()(handlers.list_tools)
    server.call_tool(validate_input=False)(handlers.call_tool)
    server.list_resources()(handlers.list_resources)
    server.read_resource()(handlers.read_resource)
    server.list_prompts()(handlers.list_prompts)
    server.get_prompt()(handlers.get_prompt)
    # No prompt has arguments to complete, and steps are told as progress, so any level of log is met.
    server.completion()(_nothing)
    server.set_logging_level()(_nothing)
    return server


async def _nothing(*arguments: object) -> None:
    pass


class _Handlers:
    def __init__(self, runtime: Runtime, user: User, server: Any) -> None:
        self._runtime, self._user, self._server = runtime, user, server

    async def list_tools(self) -> list[types.Tool]:
        offered = await offered_to(self._user, self._runtime)
        return [*(offered[name].tool for name in sorted(offered)), *ON_RUNS.values()]

    async def call_tool(self, name: str, arguments: Arguments) -> types.CallToolResult:
        try:
            json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
            run_id = await (self._on_run(name, arguments) if name in ON_RUNS else self._begin(name, arguments))
            return _result_of(await self._runtime.sessions.report(self._user, run_id), self._runtime.settings.address)
        except GlassdeskError as error:
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], isError=True)

    async def list_resources(self) -> list[types.Resource]:
        """A result links its own files."""
        return []

    async def read_resource(self, uri: AnyUrl) -> Iterable[ReadResourceContents]:
        try:
            row = await self._runtime.db.run(files.owned, self._user.id, str(uri).removeprefix(FILES))
        except NotFound as error:
            raise McpError(types.ErrorData(code=RESOURCE_NOT_FOUND, message=str(error))) from None
        file = await self._runtime.service(Exports).of(self._user, row)
        return [ReadResourceContents(file.content, file.media_type)]

    async def list_prompts(self) -> list[types.Prompt]:
        return [
            types.Prompt(name=name, title=each.label, description=each.message) for name, each in self._starters.items()
        ]

    async def get_prompt(self, name: str, arguments: object) -> types.GetPromptResult:
        if name not in self._starters:
            raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message=_("There is no such prompt.")))
        content = types.TextContent(type="text", text=self._starters[name].message)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    @property
    def _starters(self) -> dict[str, Starter]:
        assistants = self._runtime.assistants.all.values()
        return {f"{each.name}_{n}": starter for each in assistants for n, starter in enumerate(each.starters, 1)}

    async def _begin(self, name: str, arguments: Arguments) -> str:
        if not (offered := (await offered_to(self._user, self._runtime)).get(name)):
            raise Invalid(_("There is no tool named %(tool)s, so nothing was done.", tool=name[:200]))
        run, request, progress = await offered.begin(arguments), self._server.request_context, count(1)
        async for batch in until_settled(run.feed):
            steps = [event.step for event in batch if isinstance(event, StepEvent)]
            for step in steps if request.meta and request.meta.progressToken is not None else ():
                news = {"message": headline(step), "related_request_id": request.request_id}
                await request.session.send_progress_notification(request.meta.progressToken, next(progress), **news)
        return run.id

    async def _on_run(self, name: str, arguments: Arguments) -> str:
        check_inputs(arguments, ON_RUNS[name].inputSchema)
        if name == CANCEL:
            await self._runtime.sessions.cancel(self._user, id=arguments["run_id"])
        feed = await self._runtime.sessions.feed(self._user, arguments["run_id"])
        await feed.until(lambda: False, arguments.get("wait_seconds", 2))
        return feed.run_id


def _result_of(run: RunReport, address: str) -> types.CallToolResult:
    is_open, is_one_call = run.status in ("waiting", "running"), run.status == "done" and not run.answer
    text = run.steps[0].result or "" if is_one_call and run.steps else words_on(run, address)
    text += f'\nThen call {FOLLOW_UP} with run_id "{run.id}". Do not repeat this call.' * is_open
    links = [
        types.ResourceLink(type="resource_link", uri=AnyUrl(FILES + file.id), name=file.name)
        for step in run.steps
        for file in step.files
    ]
    has_failed = run.status in ("failed", "cancelled") or (is_one_call and run.steps[0].status not in SUCCEEDED)
    told = {"run_id": run.id, "thread_id": run.thread_id, "status": run.status, "text": text}
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=text), *links]
    return types.CallToolResult(content=content, structuredContent=told, isError=has_failed)
