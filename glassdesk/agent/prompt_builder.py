"""Makes the prompt anew before each model call, since an admin may have changed the tools meanwhile."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from langchain_core.messages import AnyMessage

from glassdesk.agent.aliases import alias
from glassdesk.agent.prompt import prompt_with
from glassdesk.agent.tool_selector import ToolSelector, readers_among
from glassdesk.agent.window import may_be_cut, tokens_in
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
    offering: ToolSelector
    memories: str
    summary: str = ""
    # By the model's name for each: all that the user has had in this run, offered or not.
    tools: dict[str, Tool] = field(default_factory=dict)
    offered: Sequence[Tool] = ()  # in the latest prompt

    async def prompt_for(self, ctx: RunContext | None, messages: Sequence[AnyMessage], window: int) -> Prompt:
        user = ctx.user if ctx else None
        tools = [offer.tool for offer in await self.gate.list(user) if offer.tool.for_model]
        tools = [tool for tool in tools if ctx is None or ctx.may_call(tool.server, tool.name)]
        self.tools |= {alias(tool.server, tool.name): tool for tool in tools}
        offered = await self.offering.among(tools, window)
        prompt = self._with(offered, ctx)
        if may_be_cut(messages, window, tokens_in(prompt)):
            return self._with(offered + readers_among(tools), ctx)
        return prompt

    def _with(self, tools: Sequence[Tool], ctx: RunContext | None) -> Prompt:
        self.offered = tools
        unavailable = [server.name for server in self.toolbox.unavailable(ctx.user if ctx else None)]
        prompt = replace(prompt_with(self.instructions, tools), today=ctx.today if ctx else None)
        return replace(prompt, unavailable=unavailable, summary=self.summary, memories=self.memories)
