import json

import pytest

from glassdesk.features.audit import maintenance
from glassdesk.features.policy import trial
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.policy.trial import RuleTrials
from glassdesk.store import accounts
from glassdesk.store.rules import NewRule
from tests.support.desk import LARGE_DEDUCTIONS, statuses
from tests.support.erp import Erp
from tests.support.in_process import use
from tests.support.pages import Pages

pytestmark = pytest.mark.slow


async def accept_any_rule(_self, _rule):
    """Stands in for the check that a rule's server exists, as the till and the ERP are not in the toolbox."""


@pytest.fixture
def tried(runtime, till, monkeypatch):
    """Tries a rule on the till's payments, which are allowed."""
    monkeypatch.setattr(PolicyAdmin, "check_rule", accept_any_rule)

    async def run(policy, *conditions, replaces=None, **more):
        return await runtime.service(RuleTrials).run(rule_for(policy, *conditions, **more), replaces)

    return run


def rule_for(policy, *conditions, **more):
    tests = [dict(zip(("argument", "test", "value"), each, strict=True)) for each in conditions]
    return NewRule(server="till", tool="pay", policy=policy, conditions=tests, **more)


def changes_in(found):
    return [(call.arguments["amount"], call.was, call.would_be) for call in found.changed]


async def test_a_draft_is_tried_in_its_place_and_for_its_group(runtime, till, admin, tried, monkeypatch):
    await till.set("pay", policy="allow")
    clerk = await runtime.accounts.create("ana", "member", groups=["Sales"])
    saved = await runtime.service(PolicyAdmin).put_rule(rule_for("deny", ("amount", "above", 100)))
    for user, amount in [(admin, 5), (admin, 50), (clerk, 60), (clerk, 500)]:
        await till.use(user, "pay", amount=amount)

    found = await tried("ask", ("amount", "above", 10))
    assert (changes_in(found), found.decided_earlier) == ([(60, "allow", "ask"), (50, "allow", "ask")], 1)
    assert changes_in(await tried("deny", group="sales")) == [(60, "allow", "deny")]
    assert changes_in(await tried("deny", ("amount", "above", 1000), replaces=saved.id)) == [(500, "deny", "allow")]
    assert changes_in(await tried("deny", ("", "rows_above", 1))) == []
    monkeypatch.setattr(trial, "MAX_CALLS", 3)
    monkeypatch.setattr(trial, "CALLS_AT_A_TIME", 2)
    found = await tried("deny")
    assert (found.tried, found.has_older, len(found.changed)) == (3, True, 2)
    assert (await runtime.service(PolicyAdmin).list_rules(), len(till.payments)) == ([saved], 3)


async def test_it_says_what_it_cannot_judge_and_judges_the_rest(runtime, till, tried):
    await till.set("pay", policy="allow")
    clerk = await runtime.accounts.create("ana", "member")
    await till.use(clerk, "pay", amount=5, password="hunter2-secret")

    async def causes(*conditions, **more):
        found = await tried("deny", *conditions, **more)
        return [call.cause for call in found.unjudged] + [call.would_be for call in found.changed]

    assert await causes(("password", "is_not", "hunter2-secret")) == ["masked"]
    assert await causes(("password", "is", "hunter2-secret"), ("amount", "above", 9)) == []
    assert await causes(("amount", "moves_more_than", "5%")) == ["move"]
    assert await causes(("amount", "above", 1)) == ["deny"]
    await maintenance.erase(runtime.db, {"user": "ana"})
    assert (await causes(("amount", "above", 1)), await causes()) == (["erased"], ["deny"])
    await runtime.db.run(accounts.remove, clerk)
    assert await causes(group="Sales") == ["user"]


async def test_each_row_of_a_change_set_is_tried_with_the_size_of_its_set(runtime, monkeypatch):
    erp = await Erp().join(runtime)
    monkeypatch.setattr(PolicyAdmin, "check_rule", accept_any_rule)
    await erp.apply(erp.new_costs(3))

    async def count_denied(most_rows):
        conditions = [{"test": "rows_above", "value": most_rows}]
        rule = NewRule(server="erp", tool="update_product", policy="deny", conditions=conditions)
        return len((await runtime.service(RuleTrials).run(rule)).changed)

    assert (await count_denied(2), await count_denied(3)) == (3, 0)


async def test_the_rules_form_tries_it_and_saves_nothing(runtime):
    await use(runtime, "data", "list_tables")
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        form = await pages.form("/admin/policy", "/trial")
        page = await form.send(to=form.targets[1], target=json.dumps(["data", ""]), policy="deny")

    assert "Would be denied: 1" in page.text
    assert await runtime.service(PolicyAdmin).list_rules() == []


def test_the_trial_foretells_what_the_gate_does(desk, user):
    def deduct(quantity):
        return user.call("inventory", "deduct_stock", product_id="A001", quantity=quantity)

    desk.admin.set_tool("inventory", "deduct_stock", policy="allow")
    _small, large = deduct(1), deduct(6)
    rule = LARGE_DEDUCTIONS | {"policy": "deny", "approvers": ""}
    assert user.post("/api/rules/trial", json={"rule": rule}).status_code == 403
    assert desk.admin.post("/api/rules/trial", json={"rule": rule | {"tool": "none"}}).status_code == 404
    (changed,) = desk.admin.ok("POST", "/api/rules/trial", {"rule": rule})["changed"]

    assert (changed["step_id"], changed["was"], changed["would_be"]) == (large["steps"][0]["id"], "allow", "deny")
    desk.admin.add_rule(**rule)
    assert statuses(deduct(1)) + statuses(deduct(6)) == ["ok", "denied"]
