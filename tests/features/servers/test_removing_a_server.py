"""The question before a server is removed names what goes with it."""

import pytest

from glassdesk.core.users import Audience
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.routines import queries as routines_queries
from glassdesk.features.routines.plan import PlannedCall, Routine, RoutinePlan
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.service import Schedules
from glassdesk.store import identities, pins
from glassdesk.store.rules import NewRule
from tests.support.in_process import add_server
from tests.support.pages import Pages
from tests.support.scripted_model import Call

PAGE = "/admin/servers/crm"
REMOVE = f"{PAGE}/remove"


@pytest.fixture
async def pages(raw, runtime):
    await add_server(runtime, "crm", raw)
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


async def question(pages):
    form = await pages.form(PAGE, REMOVE)
    return form.element.xpath(".//@data-confirm")[0].splitlines()


async def test_it_names_rules_and_counts_the_rest(pages, runtime):
    assert await question(pages) == ["Remove crm for everyone?"]

    await runtime.service(PolicyAdmin).put_rule(NewRule(server="crm", tool="write", policy="ask"))
    await runtime.service(PolicyAdmin).put_rule(NewRule(server="crm", group="Interns", policy="deny"))
    await runtime.service(PolicyAdmin).put_rule(NewRule(server="memories", policy="deny"))
    await runtime.service(PolicyAdmin).change_tool("crm", "write", {"policy": "deny"})
    await runtime.service(PolicyAdmin).change_trust("crm", True)
    await runtime.toolbox.save("crm", None, Audience(users=["zoe"]))
    await runtime.db.run(identities.put, "crm", pages.user.id, runtime.db.vault.seal({}))
    version = pins.version_of(runtime.toolbox.tool("crm", "read"))
    recipe = RoutinePlan(steps=[PlannedCall(server="crm", tool="read", version=version, arguments={})] * 2)
    await runtime.db.run(routines_queries.put, pages.user, Routine("0" * 32, "Daily", "zoe", None, recipe))
    for work in (Work(kind="routine", target="Daily"), Work(kind="prompt", target="Any news?")):
        await runtime.service(Schedules).add(pages.user, work, "0 8 1 1 *", "UTC")

    assert await question(pages) == [
        "Remove crm for everyone?",
        "",
        "These go with it, and do not come back if it is added again:",
        "• Deny rules (1): All of Crm, for Interns",
        "• Tools set to Deny (1): Write",
        "• Other rules (1): Ask first: Crm · Write",
        "• Tools with settings of their own: 1",
        "• Its mark as untrusted",
        "• The choice of who gets it",
        "• Users' own credentials: 1",
        "",
        "These use it, and will fail without it:",
        "• Routines: 1",
        "• Schedules: 1",
    ]


async def test_a_server_is_not_removed_with_a_rule_that_the_question_did_not_name(pages, runtime):
    form = await pages.form(PAGE, REMOVE)
    await runtime.service(PolicyAdmin).put_rule(NewRule(server="crm", policy="deny"))
    assert (await form.send(REMOVE)).status_code == 409

    assert (await (await pages.form(PAGE, REMOVE)).send(REMOVE)).status_code == 303
    assert "crm" not in runtime.toolbox.servers


async def test_a_scheduled_message_counts_once_it_has_called_the_server(pages, runtime, model):
    schedule = await runtime.service(Schedules).add(
        pages.user, Work(kind="prompt", target="Any news?"), "0 8 1 1 *", "UTC"
    )
    model.play(Call("crm__read"), "None.")
    await (await runtime.service(ScheduleDispatcher).run_now(pages.user, schedule.id)).settled()
    assert (await question(pages))[-1] == "• Schedules: 1"
