"""All that the golden tests know of Glassdesk's insides. When code moves or is renamed, only this file follows."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

from a2a.types import AgentCard, AgentSkill
from fastapi.routing import iter_route_contexts
from typer.main import get_command

from glassdesk.agent.assistants import Assistant
from glassdesk.core import errors
from glassdesk.core.charts import Chart
from glassdesk.core.controls import Controls, ToolSettings
from glassdesk.core.events import RunEnded, Said, Sourced, StepEvent, Text, Usage
from glassdesk.core.questions import Answer, Question
from glassdesk.core.steps import Approval, Step, StepFile, id_at
from glassdesk.core.tools import Link
from glassdesk.core.uploads import Contents, Spelling
from glassdesk.core.users import Audience, Maker
from glassdesk.faces.chat.compat.folder import chainlit_folder
from glassdesk.faces.cli.main import app as cli
from glassdesk.features.data.service import DatabaseSource
from glassdesk.features.evals.cases import EvalCase
from glassdesk.features.mail.message import MailMessage
from glassdesk.features.nutrition.ingredients import Diet, Ingredient
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.plan import RoutinePlan
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.options import Options
from glassdesk.features.schedules.standing_approval import StandingGrant
from glassdesk.inference.choice import ModelChoice
from glassdesk.store import pins
from glassdesk.store.audit.gaps import Gap
from glassdesk.store.audit.marks import Mark
from glassdesk.store.rules import Rule
from glassdesk.text.masking.places import Place
from glassdesk.toolbox.a2a.client import AgentClient
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp import synthetic_tools
from glassdesk.toolbox.mcp.identity import Credentials
from glassdesk.toolbox.mcp.listing import Listing, Resource, ServerPrompt, as_tool
from glassdesk.wiring import build_runtime
from tests.support.in_process import settings_in

# The keys stand in the JSON files, so they stay when a class is renamed. Nested models are found from these.
STORED_MODELS = {
    "routine plan": RoutinePlan,
    "scheduled work": Work,
    "assistant": Assistant,
    "standing approval": StandingGrant,
    "schedule options": Options,
    "approval": Approval,
    "question": Question,
    "answer": Answer,
    "step file": StepFile,
    "step link": Link,
    "step": Step,
    "usage": Usage,
    "sourced figure": Sourced,
    "message event": Said,
    "text event": Text,
    "step event": StepEvent,
    "end event": RunEnded,
    "controls": Controls,
    "tool settings": ToolSettings,
    "rule": Rule,
    "server configuration": ServerConfig,
    "server audience": Audience,
    "server credentials": Credentials,
    "model choice": ModelChoice,
    "evaluation case": EvalCase,
    "credential maker": Maker,
    "audit mark": Mark,
    "audit gap": Gap,
    "masked place": Place,
    "chart": Chart,
    "diet": Diet,
    "ingredient": Ingredient,
    "upload spelling": Spelling,
    "upload contents": Contents,
    "letter": MailMessage,
    "database source": DatabaseSource,
}
ERRORS = errors


@asynccontextmanager
async def started(folder):
    """Runs Glassdesk in this process, with no server but the built-in ones."""
    async with build_runtime(settings_in(folder)).running() as runtime:
        yield runtime


def plan_digest(fields):
    return RoutinePlan.model_validate(fields).digest


def replayed_step_id(parent_id, place):
    return id_at(parent_id, place)


def model_identity(fields):
    return ModelChoice.model_validate(fields).identity


async def save_assistant(runtime, fields):
    await runtime.assistants.save(Assistant.model_validate(fields))


async def work_digest(runtime, fields):
    admin = await runtime.accounts.first_admin()
    return await runtime.service(Launcher).digest_of(admin, Work.model_validate(fields))


def workflow_digests(runtime):
    return {name: runtime.library.digest_of(name) for name in runtime.library.workflows}


def builtin_tools(runtime):
    """Lists them in the toolbox's order, with those of servers that are switched off."""
    return runtime.toolbox.versions()


def tools_before_sign_in(server):
    return synthetic_tools.tools_with(None, server, gives_links=False)


def tools_of_mcp_server(server, listed, has_resources=False, has_prompts=False, gives_links=False):
    """Gives the tools that an MCP server has listed, and then those that Glassdesk adds."""
    listing = Listing(
        tools=[as_tool(server, item) for item in listed],
        resources=[Resource(uri="notes://today", name="today")] if has_resources else [],
        prompts=[ServerPrompt(name="greeting")] if has_prompts else [],
        reads_resources=True,
    )
    return synthetic_tools.tools_with(listing, server, gives_links)


def tool_of_remote_agent(server, name, description, skills):
    card = AgentCard(name=name, description=description, skills=[AgentSkill(**skill) for skill in skills])
    return AgentClient(card, {}).tool(server)


def facts_of(tool):
    """Names each field, so that a field which is added later changes nothing here."""
    return {
        "server": tool.server,
        "name": tool.name,
        "description": tool.description,
        "schema": tool.schema,
        "output_schema": tool.output_schema,
        "effect": tool.effect,
        "for_model": tool.for_model,
        "untrusted": tool.untrusted,
        "outside": tool.outside,
        "is_builtin": tool.is_builtin,
        "is_private": tool.is_private,
        "memorises": tool.memorises,
        "has_objection": tool.objection is not None,
        "cues": tool.cues,
        "order": tool.order and {"pattern": tool.order.pattern, "works_on": tool.order.works_on},
        "composed": tool.composed,
        "attaches": tool.attaches,
        "definition": tool.definition,
        "pin": pins.digest_of(tool),
        "version": pins.version_of(tool),
    }


def root_command():
    return get_command(cli)


def write_routes(folder):
    """Writes routes.json there. Call it in a process of its own, since importing Chainlit changes the process."""
    with chainlit_folder():
        from glassdesk.faces.app import install

        app = install(build_runtime(settings_in(Path(folder))))
        routes = [(sorted(route.methods or []), route.path) for route in iter_route_contexts(app.routes)]
    Path(folder, "routes.json").write_text(json.dumps(routes))
