"""Tools as a model is offered them."""

from collections.abc import Sequence

from glassdesk.agent.aliases import alias
from glassdesk.agent.schemas import for_model
from glassdesk.core.identity_cache import by_identity
from glassdesk.core.tools import UPLOADS, Tool
from glassdesk.inference.prompt import Function, Prompt

# OpenAI's limit, which is the tightest.
MAX_DESCRIPTION_LENGTH = 1024


def prompt_with(instructions: str, tools: Sequence[Tool]) -> Prompt:
    reads = {alias(tool.server, tool.name) for tool in tools if tool.effect == "read"}
    composed = {alias(tool.server, tool.name): tool.composed for tool in tools if tool.composed}
    in_turn = sorted(tools, key=lambda tool: (tool.effect, tool.server != UPLOADS, tool.server))  # writes last
    orders = {alias(tool.server, tool.name): tool.order for tool in in_turn if tool.order}
    return Prompt(instructions, list(map(as_function, tools)), reads, composed, orders)


@by_identity
def as_function(tool: Tool) -> Function:
    """The result is shared, so it must not be changed."""
    return {
        "name": alias(tool.server, tool.name),
        "description": tool.description[:MAX_DESCRIPTION_LENGTH],
        "parameters": for_model(tool.schema),
    }
