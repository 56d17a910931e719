"""Makes the prompt anew before each model call, since an admin may have changed the tools meanwhile."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from langchain_core.messages import AnyMessage

from glassdesk.agent.aliases import alias_for
from glassdesk.agent.briefing import describe_company, describe_method, describe_servers, describe_user
from glassdesk.agent.prompt import build_prompt
from glassdesk.agent.tool_selector import ToolSelector, result_readers_in
from glassdesk.agent.window import may_be_cut, tokens_in_prompt
from glassdesk.core.builtin_servers import DATA
from glassdesk.core.context import RunContext
from glassdesk.core.tools import Tool
from glassdesk.gate.gate import Gate
from glassdesk.inference.prompt import Prompt
from glassdesk.toolbox.toolbox import Toolbox


@dataclass
class PromptBuilder:
    instructions: str
    gate: Gate
    toolbox: Toolbox
    selector: ToolSelector
    memories: str
    is_constrained: bool  # the model has no tool calling, and is told as little as will do
    summary: str = ""
    project_instructions: str = ""
    # These are all the tools that the user has had in this run, offered or not, by the model's name for each.
    tools: dict[str, Tool] = field(default_factory=dict)
    offered: Sequence[Tool] = ()  # the tools in the latest prompt

    @property
    def uses_tables(self) -> bool:
        """Tells whether the model can query a result in place of reading it. A prompt must have been built first."""
        return not self.is_constrained and alias_for(DATA, "query") in self.tools

    async def build(self, ctx: RunContext | None, messages: Sequence[AnyMessage], window: int) -> Prompt:
        """Returns the prompt for the next model call. Without a context, it is for no user in particular."""
        user = ctx.user if ctx else None
        access = await self.gate.catalogue.access_of(user)
        usable = [available.tool for available in self.gate.catalogue.usable_tools(access, user)]
        tools = [tool for tool in usable if tool.for_model]
        if ctx:
            tools = [tool for tool in tools if ctx.may_call(tool.server, tool.name)]
        self.tools |= {alias_for(tool.server, tool.name): tool for tool in tools}
        tools = [tool for tool in tools if not tool.offered_if or (ctx and await tool.offered_if(ctx))]
        company = describe_company(access.controls.about_company)
        selected = await self.selector.select(tools, window)
        servers = describe_servers(usable, selected, window)
        prompt = self._build_with(selected, company, servers, ctx)
        if may_be_cut(messages, window, tokens_in_prompt(prompt)):
            return self._build_with(selected + result_readers_in(tools), company, servers, ctx)
        return prompt

    def _build_with(self, tools: Sequence[Tool], company: str, servers: str, ctx: RunContext | None) -> Prompt:
        self.offered = tools
        user = ctx.user if ctx else None
        unavailable = [server.name for server in self.toolbox.unavailable(user)]
        instructions = "\n".join(filter(None, [self.instructions, company]))
        prompt = replace(
            build_prompt(instructions, tools, self.is_constrained),
            today=ctx.today if ctx else None,
            unavailable=unavailable,
            project_instructions=self.project_instructions,
            summary=self.summary,
            memories=self.memories,
        )
        if self.is_constrained or not ctx:
            return prompt
        method = "\n".join(filter(None, [describe_method(tools, ctx.max_tool_calls), servers]))
        return replace(prompt, method_note=method, user_note=describe_user(ctx.user))
