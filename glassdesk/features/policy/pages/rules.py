"""The policy page shows the rules in their order, and which of them wins for a user and a call."""

import asyncio
import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response

from glassdesk.agent.schemas import as_form
from glassdesk.core.arguments import properties_of
from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.core.controls import validate_as
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.policy import form_state
from glassdesk.features.policy.conditions import describe_tests, list_moving_arguments, read_conditions, suppose_facts
from glassdesk.features.policy.rule_warnings import RuleReview
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.policy.trial import RuleTrials, Trial
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.runtime.accounts import Accounts
from glassdesk.store.rules import NewRule
from glassdesk.text.name_lists import read_one_group
from glassdesk.toolbox.toolbox import Toolbox
from glassdesk.web.dependencies import Service
from glassdesk.web.forms import values_from
from glassdesk.web.page import AdminPage, PageContext, PageRoute, go_to, read_form
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/policy", route_class=PageRoute)

PAGE = "/admin/policy"


@router.get("")
async def page(
    page: AdminPage, policy_admin: Service[PolicyAdmin], accounts: Service[Accounts], toolbox: Service[Toolbox]
) -> Response:
    return await _show(page, policy_admin, accounts, toolbox)


@router.post("/rules", dependencies=[unchanged(form_state.read_rule)])
async def save(page: AdminPage, policy_admin: Service[PolicyAdmin], id: int | None = None) -> Response:
    given = await read_form(page)
    await policy_admin.put_rule(_parse_rule(given), id)
    return go_to(PAGE)


@router.post("/rules/{rule_id}", dependencies=[unchanged(form_state.read_rules)])
async def arrange(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    rule_id: int,
    move: Annotated[Literal["up", "down", "out"], Form()],
) -> Response:
    if move == "out":
        await policy_admin.remove_rule(rule_id)
    else:
        await policy_admin.move_rule(rule_id, up=move == "up")
    return go_to(PAGE)


@router.post("/check")
async def check(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    accounts: Service[Accounts],
    toolbox: Service[Toolbox],
    rows: Annotated[int, Form(ge=1)] = 1,
) -> Response:
    """Shows which rule wins. The form is also sent when a tool is chosen, and comes back with that tool's fields."""
    given = await read_form(page)
    user = await accounts.named(given.get("user", ""))
    server, tool = _parse_target(given)
    available = await policy_admin.look_up_tool(server, tool, user)
    properties = as_form(available.tool.schema)["properties"]
    arguments: dict[str, Any] = {}
    if given.get("fields_of") == given["target"]:  # otherwise the fields are those of the tool chosen before
        arguments = values_from({"properties": properties}, given.items())
    with_values = {name: part | {"default": arguments.get(name)} for name, part in properties.items()}
    obstacles = await _find_obstacles(policy_admin, toolbox, available, user)
    present = {name: given.get(f"now:{name}", "") for name in list_moving_arguments(available.rules)}
    facts = suppose_facts(arguments, rows, present)
    case = {
        "user": user.name,
        "target": given["target"],
        "schema": {"properties": with_values},
        "verdict": available.verdict_on(arguments, facts),
        "rule": available.rule_for(arguments, facts),
        "present": present,
        "rows": rows if available.tool.effect == "write" else None,
        "obstacles": obstacles,
    }
    return await _show(page, policy_admin, accounts, toolbox, case)


@router.post("/trial")
async def try_on_past_calls(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    trials: Service[RuleTrials],
    accounts: Service[Accounts],
    toolbox: Service[Toolbox],
    id: int | None = None,
) -> Response:
    trial = await trials.run(_parse_rule(await read_form(page)), id)
    return await _show(page, policy_admin, accounts, toolbox, trials={id: trial})


async def _find_obstacles(
    policy_admin: PolicyAdmin, toolbox: Toolbox, available: AvailableTool, user: User
) -> list[str]:
    """Returns a sentence for each thing that would stop the call, whichever rule wins."""
    server = toolbox.named(available.tool.server)
    obstacles = []
    if not server.is_for(user):
        obstacles.append(_("This user does not get this server."))
    if server.name == WORKFLOWS:
        access = await policy_admin.catalogue.access_of(user, WORKFLOWS)
        if not access.gives_workflow(available.tool.name, available.tool.is_sample):
            obstacles.append(_("This user does not get this workflow."))
    if not server.enabled:
        obstacles.append(_("The server is switched off."))
    if available.is_withheld:
        obstacles.append(_("The tool has changed, and is withheld."))
    if available.tool.effect == "write":
        controls = await policy_admin.controls()
        if controls.frozen:
            obstacles.append(_("All changes are frozen."))
    return obstacles


def _parse_rule(given: dict[str, str]) -> NewRule:
    server, tool = _parse_target(given)
    policy = given.get("policy", "")
    rule = {
        "group": read_one_group(given.get("group", "")),
        "policy": policy,
        "server": server,
        "tool": tool,
        "conditions": read_conditions(given),
    }
    if policy == "ask":  # The page hides the field otherwise.
        rule["approvers"] = read_one_group(given.get("approvers", ""))
    return validate_as(NewRule, rule)


def _parse_target(given: dict[str, str]) -> tuple[str, str]:
    """Returns the server and the tool that were chosen. An empty tool stands for the whole server."""
    try:
        server, tool = json.loads(given["target"])
    except (KeyError, ValueError, TypeError):
        raise Invalid(_("Choose a tool.")) from None
    return str(server), str(tool)


async def _show(
    page: PageContext,
    policy_admin: PolicyAdmin,
    accounts: Accounts,
    toolbox: Toolbox,
    case: dict[str, object] | None = None,
    trials: dict[int | None, Trial] | None = None,
) -> Response:
    users = await accounts.listing()
    tools = toolbox.versions()
    rules = await policy_admin.list_rules()
    tool_names = await policy_admin.list_tool_names()
    review = RuleReview(rules, users, tool_names, await policy_admin.read_access())
    return page.show(
        "policy.html",
        rules=rules,
        warnings=await asyncio.to_thread(review.warnings_by_rule),
        tool_names=tool_names,
        users=users,
        groups=(await accounts.list_groups()).values(),
        arguments=sorted({name for tool in tools for name in properties_of(tool.schema)}),
        tests=describe_tests(),
        case=case,
        trials=trials or {},
    )
