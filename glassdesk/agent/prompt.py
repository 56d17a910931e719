"""Turns tools into the functions that a model is offered."""

from collections.abc import Sequence

from glassdesk.agent.aliases import alias_for
from glassdesk.agent.schemas import Schema, shorten, simplify_for_model, without_guards
from glassdesk.core.builtin_servers import DATA, WORKFLOWS, is_upload
from glassdesk.core.identity_cache import cache_by_identity
from glassdesk.core.tools import Tool
from glassdesk.inference.constrained.tool_grammar import NO_PARAMETERS
from glassdesk.inference.prompt import Function, Prompt

# This is OpenAI's limit, which is the tightest.
MAX_DESCRIPTION_LENGTH = 1024


def build_prompt(instructions: str, tools: Sequence[Tool], is_constrained: bool) -> Prompt:
    reads = {alias_for(tool.server, tool.name) for tool in tools if tool.effect == "read"}
    composed = {alias_for(tool.server, tool.name): tool.composed for tool in tools if tool.composed}
    # If a message orders several tools, they are called in this order: reads before writes, and uploads first.
    in_turn = sorted(tools, key=lambda tool: (tool.effect, not is_upload(tool.server), tool.server))
    orders = {alias_for(tool.server, tool.name): tool.order for tool in in_turn if tool.order}
    convert = as_brief_function if is_constrained else as_function
    return Prompt(instructions, list(map(convert, tools)), reads, composed, orders)


@cache_by_identity
def as_function(tool: Tool) -> Function:
    """Returns the tool as a model's function. The result is shared, so it must not be changed."""
    schema = tool.schema
    if tool.is_builtin and tool.server != WORKFLOWS:  # A workflow's limits are its author's.
        schema = without_guards(schema)
    parameters = simplify_for_model(schema, states_all_limits=True)
    if tool.is_builtin:
        parameters = shorten(parameters)
    return _function_of(tool, parameters)


@cache_by_identity
def as_brief_function(tool: Tool) -> Function:
    """Does the same for a model without tool calling, which reads only the start of an argument's description."""
    if tool.is_builtin and (tool.server, tool.name) == (DATA, "query"):  # table_questions/ writes its SQL
        return _function_of(tool, NO_PARAMETERS) | {"description": "Answer a question on uploaded tables or databases."}
    return _function_of(tool, simplify_for_model(tool.schema))


def _function_of(tool: Tool, parameters: Schema) -> Function:
    return {
        "name": alias_for(tool.server, tool.name),
        "description": tool.description[:MAX_DESCRIPTION_LENGTH],
        "parameters": parameters,
    }
