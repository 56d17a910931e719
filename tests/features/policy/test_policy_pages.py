"""The policy page warns of rules that cannot work, and edits those of a server that is off."""

import json

import lxml.html
import pytest

from glassdesk.features.policy.overlaps import covers, exclude_each_other
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.users.service import UserAdmin
from glassdesk.store.rule_conditions import Condition
from glassdesk.store.rules import NewRule, Rule
from tests.support.in_process import add_server
from tests.support.pages import Pages
from tests.support.raw_server import tool

PAGE = "/admin/policy"


@pytest.fixture
async def pages(raw, runtime):
    schema = {"type": "object", "properties": {"amount": {"type": "number"}, "note": {"type": "string"}}}
    raw.replies["tools/list"] = {"tools": [tool("pay", inputSchema=schema), tool("refund", inputSchema=schema)]}
    await add_server(runtime, "bank", raw)
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


def when(words):
    argument, test, value = words.split(" ", 2)
    return Condition(argument=argument, test=test, value=value)


async def put(pages, *conditions, **fields):
    rule = {"server": "bank", "tool": "pay", "policy": "ask", "conditions": list(map(when, conditions))} | fields
    await pages.runtime.service(PolicyAdmin).put_rule(NewRule(**rule))


async def warnings_on(pages):
    summaries = lxml.html.fromstring((await pages.get(PAGE)).text).xpath("//*[@id='rules']//summary")
    return [" ".join(summary.xpath(".//*[contains(@class, 'warning')]/text()")) for summary in summaries]


@pytest.mark.parametrize(
    ("first", "second", "is_covered", "is_excluded"),
    [
        ("n above 5", "n above 10", True, False),
        ("n above 10", "n above 5", False, False),
        ("n above 5", "m above 10", False, False),
        ("n below 10", "n is 7", True, False),
        ("n below 5", "n is 7", False, True),
        ("n above 10", "n below 10", False, True),
        ("n above 5", "n below 10", False, False),
        ("n is a", "n is b", False, True),
        ("n contains ab", "n contains ABC", True, False),
        ("n lacks ab", "n contains abc", False, True),
        ("n moves_more_than 10%", "n moves_more_than 20%", True, False),
        ("n moves_more_than 10%", "n moves_more_than 20", False, False),
        (" rows_above 10", " rows_at_most 10", False, True),
    ],
)
def test_conditions_are_compared(first, second, is_covered, is_excluded):
    wide, narrow = (Rule(id=1, server="s", policy="ask", conditions=[when(each)]) for each in (first, second))
    assert (covers(wide, narrow), exclude_each_other(when(first), when(second))) == (is_covered, is_excluded)


async def test_a_rule_that_cannot_apply_says_why(pages, runtime):
    await put(pages, "amount above 100")
    await put(pages, "amount above 1000", policy="deny")
    await put(pages, "amount above 50", "amount below 10")
    await put(pages, "note contains ")
    await put(pages, tool="refund")
    await runtime.service(PolicyAdmin).change_tool("bank", "refund", {"policy": "deny"})

    assert await warnings_on(pages) == [
        "",
        "Rule 1 fits the same calls and comes first, so it wins. Move this one above it.",
        "No value meets both conditions: amount is above 50, and amount is below 10.",
        "The value for note is empty, so every call meets this condition.",
        "This rule never applies, since the tool is set to Deny on its server's page.",
    ]


async def test_a_group_in_which_nobody_can_approve_is_named(pages, runtime):
    await put(pages, approvers="Finance")
    for name in ("ana", "bo"):
        await runtime.accounts.create(name, "member")
        await runtime.service(UserAdmin).change(name, groups=["finance"])
    assert await warnings_on(pages) == [""]

    await runtime.service(UserAdmin).change("bo", disabled=True)
    assert await warnings_on(pages) == ["ana is the only one in Finance, so nobody can approve their own calls."]
    await runtime.service(UserAdmin).change("ana", disabled=True)
    assert await warnings_on(pages) == ["Nobody in Finance can sign in, so nobody can approve these calls."]


async def test_rules_are_edited_while_their_server_lists_no_tools(pages, runtime, raw):
    await put(pages, "amount above 100")
    await put(pages, tool="", policy="allow")
    off = raw.config | {"disabled": True, "headers": {"X-Team": "a"}}  # it starts anew, as after a restart
    await runtime.toolbox.add(json.dumps({"mcpServers": {"bank": off}}).encode())
    assert runtime.toolbox.named("bank").tools == []

    form = await pages.form(PAGE, "/rules?id=1")
    assert "There is no argument amont" in (await form.send(argument0="amont")).text
    assert (await form.send(value0="50")).status_code == 303
    assert (await (await pages.form(PAGE, "/rules?id=2")).send(group="Sales")).status_code == 303
    first, second = await runtime.service(PolicyAdmin).list_rules()
    assert (first.tool, first.conditions[0].value, second.covers) == ("pay", "50", ["pay", "refund"])


async def test_wrong_values_in_a_form_are_explained_on_a_page(pages):
    hours = await (await pages.forms("/admin/controls"))[-1].send(approval_hours="")
    assert "Nothing was saved: Approval hours: fill this in." in hours.text
    rows = await (await pages.form(PAGE, "/check")).send(rows="0")
    assert (rows.status_code, 'role="alert">Nothing was done: Rows: enter 1 or more.' in rows.text) == (422, True)


async def test_a_group_with_a_comma_stays_one_group_when_its_forms_are_saved(runtime):
    await runtime.accounts.create("ana", "member", groups=["Sales, EMEA"])
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("boss")
        (await (await pages.form("/admin/users", "users/ana")).send()).raise_for_status()
        assert (await runtime.accounts.named("ana")).groups == ("Sales, EMEA",)

        new_rule = await pages.form("/admin/policy", "/rules")
        denial = {"target": '["data", "query"]', "policy": "deny"}
        assert "Name one group here" in (await new_rule.send(**denial, group="Sales, HR")).text
        await new_rule.send(**denial, group='"Sales, EMEA"')
        assert (await (await pages.form("/admin/policy", "/rules?id=")).send()).status_code == 303
    assert [rule.group for rule in await runtime.service(PolicyAdmin).list_rules()] == ["Sales, EMEA"]
