"""These routes manage the policy's rules, the install's controls, and the tools that have changed."""

from fastapi import APIRouter, Depends
from pydantic import Field

from glassdesk.core.controls import Controls
from glassdesk.core.steps import Verdict
from glassdesk.features.policy.conditions import suppose_facts
from glassdesk.features.policy.sample_data import SampleData
from glassdesk.features.policy.service import Change, PolicyAdmin
from glassdesk.features.policy.trial import RuleTrials, Trial
from glassdesk.runtime.accounts import Accounts
from glassdesk.store.rules import NewRule, Rule
from glassdesk.web.dependencies import Caller, Service, admin
from glassdesk.web.shapes import Body, Limit, Offset, ToolArguments

router = APIRouter(prefix="/api", tags=["governance"], dependencies=[Depends(admin)])


class Case(Body):
    user: str
    server: str
    tool: str
    arguments: ToolArguments = {}  # noqa: RUF012
    rows: int = Field(1, ge=1, description="Of the change set")
    present: ToolArguments = Field({}, description="What the record holds now, by the name of each argument")


class DraftRule(Body):
    rule: NewRule
    replaces: int | None = Field(None, description="The id of the rule whose place it would take")


class Acceptance(Body):
    server: str
    tool: str
    digest: str


@router.get("/rules")
async def list_rules(policy_admin: Service[PolicyAdmin], limit: Limit = 1000, offset: Offset = 0) -> list[Rule]:
    """Lists the rules, in the order in which they are tried."""
    rules = await policy_admin.list_rules()
    return rules[offset : offset + limit]


@router.post("/rules")
async def add_rule(body: NewRule, policy_admin: Service[PolicyAdmin]) -> Rule:
    """Adds a rule after all the others."""
    return await policy_admin.put_rule(body)


@router.post("/rules/check")
async def check_rules(body: Case, policy_admin: Service[PolicyAdmin], accounts: Service[Accounts]) -> Verdict:
    """Says which rule wins for this user and call. Nothing is called."""
    user = await accounts.named(body.user)
    available = await policy_admin.look_up_tool(body.server, body.tool, user)
    return available.verdict_on(body.arguments, suppose_facts(body.arguments, body.rows, body.present))


@router.post("/rules/trial")
async def try_rule(body: DraftRule, trials: Service[RuleTrials]) -> Trial:
    """Says which past calls a draft rule would have decided otherwise. Nothing is called or saved."""
    return await trials.run(body.rule, body.replaces)


@router.put("/rules/{rule_id}")
async def replace_rule(rule_id: int, body: NewRule, policy_admin: Service[PolicyAdmin]) -> Rule:
    return await policy_admin.put_rule(body, rule_id)


@router.delete("/rules/{rule_id}", status_code=204)
async def remove_rule(rule_id: int, policy_admin: Service[PolicyAdmin]) -> None:
    await policy_admin.remove_rule(rule_id)


@router.post("/sample-data/reset", status_code=204)
async def reset_sample_data(sample_data: Service[SampleData], user: Caller) -> None:
    await sample_data.reset(user)


@router.get("/controls")
async def read_controls(policy_admin: Service[PolicyAdmin]) -> Controls:
    return await policy_admin.controls()


@router.patch("/controls")
async def change_controls(body: Controls, policy_admin: Service[PolicyAdmin]) -> Controls:
    """Changes the fields that are given."""
    return await policy_admin.change_controls(body.model_dump(exclude_unset=True))


@router.get("/withheld")
async def list_withheld(policy_admin: Service[PolicyAdmin], limit: Limit = 1000, offset: Offset = 0) -> list[Change]:
    """Lists the tools that have changed, each with its difference."""
    changes = await policy_admin.withheld()
    return changes[offset : offset + limit]


@router.post("/withheld/accept", status_code=204)
async def accept_change(body: Acceptance, policy_admin: Service[PolicyAdmin]) -> None:
    await policy_admin.accept(body.server, body.tool, body.digest)
