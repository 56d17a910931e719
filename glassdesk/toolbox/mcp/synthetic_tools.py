"""Adds tools to a server's own, so that resources, prompts and signing in pass the gate too."""

from dataclasses import replace
from functools import lru_cache

from glassdesk.core.tools import Tool
from glassdesk.toolbox.mcp import instructions
from glassdesk.toolbox.mcp.listing import Listing

# The dot keeps them apart from a server's own read_resource.
CONNECT = ".connect"
LIST_RESOURCES = ".list_resources"
READ_RESOURCE = ".read_resource"
GET_PROMPT = ".get_prompt"

_TEXT = {"type": "string"}


def tools_with(listing: Listing | None, server: str, gives_links: bool) -> list[Tool]:
    """Returns the listing's tools with the synthetic ones. A user with no listing must sign in, and gets .connect."""
    if listing is None:
        return list(_build_tools(server, is_connected=False))
    synthetic = _build_tools(
        server,
        is_connected=True,
        has_resources=bool(listing.resources),
        reads_resources=listing.reads_resources,
        has_prompts=bool(listing.prompts),
        gives_links=gives_links,
        has_untrusted_resources=listing.has_untrusted_resources,
    )
    if listing.instructions:
        synthetic = [*synthetic, instructions.as_tool(server, listing.instructions)]
    return [*listing.tools, *synthetic, *(app.tool for app in listing.apps.values())]


@lru_cache(4096)  # the gate knows an unchanged set of tools by their identity
def _build_tools(
    server: str,
    is_connected: bool,
    has_resources: bool = False,
    reads_resources: bool = False,
    has_prompts: bool = False,
    gives_links: bool = False,
    has_untrusted_resources: bool = False,
) -> list[Tool]:
    def tool(name: str, description: str, required: list[str], for_model: bool = True, /, **fields: object) -> Tool:
        schema = {"type": "object", "properties": fields, "required": required}
        untrusted = has_untrusted_resources and name in (LIST_RESOURCES, READ_RESOURCE)
        made = Tool(server, name, description, schema, "read", for_model=for_model, untrusted=untrusted, outside=True)
        return replace(made, for_apps=name == READ_RESOURCE)

    if not is_connected:
        return [tool(CONNECT, f"Call this first for anything about {server}: its other tools then appear.", [])]
    tools = []
    if has_resources:
        tools.append(tool(LIST_RESOURCES, f"Lists the documents and data that {server} holds, with their URIs.", []))
    if reads_resources:
        # Most servers claim to have resources, and have none.
        is_of_use = has_resources or gives_links
        tools.append(tool(READ_RESOURCE, f"Reads a resource of {server} by its URI.", ["uri"], is_of_use, uri=_TEXT))
    if has_prompts:
        values = {"type": "object", "additionalProperties": _TEXT}
        tools.append(tool(GET_PROMPT, f"Fills in a prompt of {server}.", ["name"], False, name=_TEXT, arguments=values))
    return tools
