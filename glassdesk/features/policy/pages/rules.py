"""The policy page: the rules in their order, and which of them wins for a user and a call."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from sqlmodel import Session

from glassdesk.agent.schemas import as_one_object
from glassdesk.core.arguments import properties_of
from glassdesk.core.controls import checked
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.store import policies
from glassdesk.store.rules import NewRule, test_words
from glassdesk.web.forms import values_from
from glassdesk.web.page import AdminPage, PageContext, PageRoute, filled_in, go_to
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/admin/policy", route_class=PageRoute)

PAGE = "/admin/policy"
CONDITIONS = 10


def _stored_rules(session: Session, _sent: Sent) -> object:
    return policies.rules(session)


def _stored_rule(session: Session, sent: Sent) -> object:
    return next((rule for rule in policies.rules(session) if str(rule.id) == sent["id"]), None)


@router.get("")
async def page(visit: AdminPage) -> Response:
    return await _show(visit)


@router.post("/rules", dependencies=[unchanged(_stored_rule)])
async def save(visit: AdminPage, id: int | None = None) -> Response:
    given = await filled_in(visit)
    server, tool = _target(given)
    rows = [{name: given.get(f"{name}{n}", "") for name in ("argument", "test", "value")} for n in range(CONDITIONS)]
    rule = {name: given.get(name, "") for name in ("group", "policy")} | {"server": server, "tool": tool}
    approvers = given.get("approvers", "") if rule["policy"] == "ask" else ""  # the page hides the field otherwise
    more = {"approvers": approvers, "conditions": [row for row in rows if row["argument"] or row["value"]]}
    await visit.runtime.service(PolicyAdmin).put_rule(checked(NewRule, {**rule, **more}), id)
    return go_to(PAGE)


@router.post("/rules/{rule_id}", dependencies=[unchanged(_stored_rules)])
async def arrange(visit: AdminPage, rule_id: int, move: Annotated[Literal["up", "down", "out"], Form()]) -> Response:
    if move == "out":
        await visit.runtime.db.run(policies.remove_rule, rule_id)
    else:
        await visit.runtime.db.run(policies.move_rule, rule_id, move == "up")
    return go_to(PAGE)


@router.post("/check")
async def check(visit: AdminPage) -> Response:
    """The form is also sent when a tool is chosen, and comes back with that tool's fields."""
    runtime, given = visit.runtime, await filled_in(visit)
    user = await runtime.accounts.named(given.get("user", ""))
    offer = await runtime.service(PolicyAdmin).offer(*_target(given), user)
    schema = {"properties": as_one_object(offer.tool.schema)["properties"]}
    arguments = values_from(schema, given.items()) if given.get("fields_of") == given["target"] else {}
    schema["properties"] = {
        name: part | {"default": arguments.get(name)} for name, part in schema["properties"].items()
    }
    server = runtime.toolbox.named(offer.tool.server)
    obstacles = {
        _("This user does not get this server."): not server.is_for(user),
        _("The server is switched off."): not server.enabled,
        _("The tool has changed, and is withheld."): offer.is_withheld,
        _("All changes are frozen."): offer.tool.effect == "write"
        and (await runtime.service(PolicyAdmin).controls()).frozen,
    }
    case = {
        "user": user.name,
        "target": given["target"],
        "schema": schema,
        "verdict": offer.verdict_on(arguments),
        "rule": offer.rule_for(arguments),
        "obstacles": [words for words, holds in obstacles.items() if holds],
    }
    return await _show(visit, case)


def _target(given: dict[str, str]) -> tuple[str, str]:
    try:
        server, tool = json.loads(given["target"])
    except (KeyError, ValueError, TypeError):
        raise Invalid(_("Choose a tool.")) from None
    return str(server), str(tool)


async def _show(visit: PageContext, case: dict[str, object] | None = None) -> Response:
    runtime = visit.runtime
    users, tools = await runtime.accounts.listing(), runtime.toolbox.versions()
    return visit.show(
        "policy.html",
        rules=await runtime.db.run(policies.rules),
        servers=runtime.toolbox.servers,
        users=users,
        groups=sorted({group for user in users for group in user.groups}),
        arguments=sorted({name for tool in tools for name in properties_of(tool.schema)}),
        tests=test_words(),
        case=case,
    )
