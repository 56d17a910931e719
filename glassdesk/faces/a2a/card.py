"""Makes the agent card. Anyone can read it, so it names no routine, tool or server, and no group's workflow."""

from importlib.metadata import version
from typing import Any

from a2a import types
from a2a.server.request_handlers.response_helpers import agent_card_to_dict

from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.core.tools import label
from glassdesk.runtime.runtime import Runtime


async def card_of(runtime: Runtime) -> dict[str, Any]:
    access = await runtime.gate.catalogue.access_of(None, WORKFLOWS)
    url = f"{runtime.settings.address}/a2a"
    skills = [
        types.AgentSkill(id=name, name=each.title, description=each.description or each.title, tags=["assistant"])
        for name, each in runtime.assistants.all.items()
    ]
    skills += [
        types.AgentSkill(id=f"workflow:{name}", name=label(name), description=each.description, tags=["workflow"])
        for name, each in runtime.library.workflows.items()
        if access.gives_workflow(name, name in runtime.library.sample_workflows)
    ]
    bearer = types.SecurityScheme(http_auth_security_scheme=types.HTTPAuthSecurityScheme(scheme="Bearer"))
    card = types.AgentCard(
        name="Glassdesk",
        description="Gets business work done through a company's tools. Changes wait for a person's approval.",
        version=version("glassdesk"),
        supported_interfaces=[
            types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version=each) for each in ("1.0", "0.3")
        ],
        capabilities=types.AgentCapabilities(streaming=True),
        security_schemes={"token": bearer},
        security_requirements=[types.SecurityRequirement(schemes={"token": types.StringList()})],
        default_input_modes=["text/plain", "application/json"],
        default_output_modes=["text/plain"],
        skills=skills,
    )
    return agent_card_to_dict(card)
