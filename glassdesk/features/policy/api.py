"""Policy rules, the install's controls, and changed tools."""

from fastapi import APIRouter, Depends

from glassdesk.core.controls import Controls
from glassdesk.core.steps import Verdict
from glassdesk.features.policy.sample_data import SampleData
from glassdesk.features.policy.service import Change, PolicyAdmin
from glassdesk.store import policies
from glassdesk.store.rules import NewRule, Rule
from glassdesk.web.dependencies import App, Caller, admin
from glassdesk.web.shapes import Body, Limit, Offset, ToolArguments

router = APIRouter(prefix="/api", tags=["governance"], dependencies=[Depends(admin)])


class Case(Body):
    user: str
    server: str
    tool: str
    arguments: ToolArguments = {}  # noqa: RUF012


class Acceptance(Body):
    server: str
    tool: str
    digest: str


@router.get("/rules")
async def list_rules(runtime: App, limit: Limit = 1000, offset: Offset = 0) -> list[Rule]:
    """In the order in which they are tried."""
    return (await runtime.db.run(policies.rules))[offset : offset + limit]


@router.post("/rules")
async def add_rule(body: NewRule, runtime: App) -> Rule:
    """It goes last."""
    return await runtime.service(PolicyAdmin).put_rule(body)


@router.post("/rules/check")
async def check_rules(body: Case, runtime: App) -> Verdict:
    """Which rule wins for this user and call. Nothing is called."""
    offer = await runtime.service(PolicyAdmin).offer(body.server, body.tool, await runtime.accounts.named(body.user))
    return offer.verdict_on(body.arguments)


@router.put("/rules/{rule_id}")
async def replace_rule(rule_id: int, body: NewRule, runtime: App) -> Rule:
    return await runtime.service(PolicyAdmin).put_rule(body, rule_id)


@router.delete("/rules/{rule_id}", status_code=204)
async def remove_rule(rule_id: int, runtime: App) -> None:
    await runtime.db.run(policies.remove_rule, rule_id)


@router.post("/sample-data/reset", status_code=204)
async def reset_sample_data(runtime: App, user: Caller) -> None:
    await runtime.service(SampleData).reset(user)


@router.get("/controls")
async def read_controls(runtime: App) -> Controls:
    return await runtime.service(PolicyAdmin).controls()


@router.patch("/controls")
async def change_controls(body: Controls, runtime: App) -> Controls:
    """Changes the fields that are given."""
    return await runtime.service(PolicyAdmin).change_controls(body.model_dump(exclude_unset=True))


@router.get("/withheld")
async def list_withheld(runtime: App, limit: Limit = 1000, offset: Offset = 0) -> list[Change]:
    """The tools that have changed, each with its difference."""
    return (await runtime.service(PolicyAdmin).withheld())[offset : offset + limit]


@router.post("/withheld/accept", status_code=204)
async def accept_change(body: Acceptance, runtime: App) -> None:
    await runtime.service(PolicyAdmin).accept(body.server, body.tool, body.digest)
