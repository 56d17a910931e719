"""Answers one user's requests at /mcp, in any revision. No tool here can approve a call: that is left to a person."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from itertools import count

from mcp import McpError, types
from mcp.server.lowlevel.helper_types import ReadResourceContents
from pydantic import AnyUrl

from glassdesk.agent.assistants import Starter
from glassdesk.core.concurrency import first_of, run_uninterrupted
from glassdesk.core.errors import GlassdeskError, Invalid, NotFound
from glassdesk.core.events import StepEvent
from glassdesk.core.feed import follow_until_settled
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import Arguments
from glassdesk.core.users import User
from glassdesk.faces.agent_replies import describe_run
from glassdesk.faces.mcp.tools import CANCEL, FOLLOW_UP, RUN_TOOLS, published_tools_for
from glassdesk.features.reports.service import Exports
from glassdesk.features.routines.checks import check_inputs
from glassdesk.features.uploads.service import Uploads
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.run import Run
from glassdesk.runtime.runtime import Runtime
from glassdesk.runtime.starters import is_offered
from glassdesk.web.views.wording import headline_of

FILES = "glassdesk://files/"
RESOURCE_NOT_FOUND = -32002


@dataclass(frozen=True)
class Caller:
    """A caller is the client that waits for one call's result."""

    report_progress: Callable[[int, str], Awaitable[None]]
    has_cancelled: asyncio.Event = field(default_factory=asyncio.Event)


class Handlers:
    def __init__(self, runtime: Runtime, user: User) -> None:
        self._runtime = runtime
        self._user = user

    async def list_tools(self) -> list[types.Tool]:
        published = await published_tools_for(self._user, self._runtime)
        return [*(published[name].tool for name in sorted(published)), *RUN_TOOLS.values()]

    async def call_tool(self, name: str, arguments: Arguments, caller: Caller) -> types.CallToolResult:
        try:
            json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()  # refuses what could not be stored
            if name in RUN_TOOLS:
                run_id = await self._act_on_run(name, arguments)
            else:
                run_id = await self._begin(name, arguments, caller)
            report = await self._runtime.sessions.report(self._user, run_id)
            return _result_of(report, self._runtime.settings.address)
        except GlassdeskError as error:
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], isError=True)

    async def list_resources(self) -> list[types.Resource]:
        """Lists nothing, since each result links its own files."""
        return []

    async def read_resource(self, uri: AnyUrl | str) -> Iterable[ReadResourceContents]:
        try:
            row = await self._runtime.service(Uploads).get_file(self._user, str(uri).removeprefix(FILES))
        except NotFound as error:
            raise McpError(types.ErrorData(code=RESOURCE_NOT_FOUND, message=str(error))) from None
        file = await self._runtime.service(Exports).of(self._user, row)
        return [ReadResourceContents(file.content, file.media_type)]

    async def list_prompts(self) -> list[types.Prompt]:
        starters = await self._list_starters()
        return [types.Prompt(name=name, title=each.label, description=each.message) for name, each in starters.items()]

    async def get_prompt(self, name: str, arguments: object) -> types.GetPromptResult:
        starters = await self._list_starters()
        if name not in starters:
            raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message=_("There is no such prompt.")))
        content = types.TextContent(type="text", text=starters[name].message)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    async def _list_starters(self) -> dict[str, Starter]:
        access = await self._runtime.gate.catalogue.access_of(self._user)
        starters = {}
        for assistant in self._runtime.assistants.all.values():
            for number, starter in enumerate(assistant.starters, 1):
                if is_offered(starter, self._runtime.library, access):
                    starters[f"{assistant.name}_{number}"] = starter
        return starters

    async def _begin(self, name: str, arguments: Arguments, caller: Caller) -> str:
        """Begins a tool's run, reports its steps as progress until it ends or waits, and returns its id."""
        published = await published_tools_for(self._user, self._runtime)
        if name not in published:
            raise Invalid(_("There is no tool named %(tool)s, so nothing was done.", tool=name[:200]))
        run = await published[name].begin(arguments)
        await first_of(_report_steps(run, caller), self._stop_if_cancelled(run, caller))
        return run.id

    async def _stop_if_cancelled(self, run: Run, caller: Caller) -> None:
        await caller.has_cancelled.wait()
        await run_uninterrupted(self._runtime.sessions.cancel(self._user, id=run.id))

    async def _act_on_run(self, name: str, arguments: Arguments) -> str:
        check_inputs(arguments, RUN_TOOLS[name].inputSchema)
        if name == CANCEL:
            await self._runtime.sessions.cancel(self._user, id=arguments["run_id"])
        feed = await self._runtime.sessions.feed(self._user, arguments["run_id"])
        await feed.until(lambda: False, arguments.get("wait_seconds", 2))
        return feed.run_id


async def _report_steps(run: Run, caller: Caller) -> None:
    progress = count(1)
    async for batch in follow_until_settled(run.feed):
        for event in batch:
            if isinstance(event, StepEvent):
                await caller.report_progress(next(progress), headline_of(event.step))


def _result_of(run: RunReport, address: str) -> types.CallToolResult:
    text = _text_of(run, address)
    links = [
        types.ResourceLink(type="resource_link", uri=AnyUrl(FILES + file.id), name=file.name)
        for step in run.steps
        for file in step.made_files
    ]
    has_failed = run.status in ("failed", "cancelled") or (_is_one_call(run) and run.steps[0].status not in SUCCEEDED)
    structured = {"run_id": run.id, "thread_id": run.thread_id, "status": run.status, "text": text}
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=text), *links]
    return types.CallToolResult(content=content, structuredContent=structured, isError=has_failed)


def _text_of(run: RunReport, address: str) -> str:
    if _is_one_call(run):
        return run.steps[0].result or ""
    text = describe_run(run, address)
    if run.status in ("waiting", "running"):
        text += f'\nThen call {FOLLOW_UP} with run_id "{run.id}". Do not repeat this call.'
    return text


def _is_one_call(run: RunReport) -> bool:
    """Tells whether the run has ended without an answer, as one does that only calls a published tool."""
    return run.status == "done" and not run.answer and bool(run.steps)
