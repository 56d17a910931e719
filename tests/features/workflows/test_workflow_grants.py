"""A workflow that a user is not given is absent, and refused, on every face."""

import pytest

from glassdesk.core.errors import NotFound
from glassdesk.faces.a2a.card import card_of
from glassdesk.faces.mcp.tools import published_tools_for
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.servers.user_tools import UserTools
from glassdesk.features.users.service import UserAdmin
from glassdesk.features.workflows.service import WorkflowGrants
from glassdesk.gate.request import Call
from glassdesk.runtime.starters import is_offered
from glassdesk.store import servers
from tests.support.pages import Pages

TRIAGE = "ticket_triage"


@pytest.fixture
async def people(runtime, admin):
    """Returns a user who gets the triage, and one who does not."""
    await runtime.service(WorkflowGrants).grant(TRIAGE, ["Support"])
    sam = await runtime.accounts.create("sam", "member", groups=["support"])
    return sam, await runtime.accounts.create("fay", "member", groups=["Finance"])


async def test_only_its_groups_are_offered_a_workflow(runtime, people, model):
    for user, is_given in zip(people, (True, False), strict=True):
        model.play("Hello.")
        await (await runtime.sessions.start(user, "Triage the tickets", caller="api")).task
        places = {
            "model": model.requests[-1]["tools"],
            "menu": await runtime.service(Launcher).list_runnables(user),
            "tools": [each.tool.name for each in await runtime.service(UserTools).find(user, "")],
            "mcp": list(await published_tools_for(user, runtime)),
        }
        assert {place: TRIAGE in str(listed) for place, listed in places.items()} == dict.fromkeys(places, is_given)
    skills = [skill["id"] for skill in (await card_of(runtime))["skills"]]
    assert "workflow:research_report" in skills
    assert f"workflow:{TRIAGE}" not in skills


async def test_the_nutrition_tools_go_with_the_planners(runtime, people):
    for name in runtime.library.workflows:
        if name.startswith("nutrition"):
            await runtime.service(WorkflowGrants).grant(name, ["Support"])
    assert [bool(await runtime.gate.list(user, "nutrition")) for user in people] == [True, False]


async def test_others_cannot_start_schedule_or_call_it(runtime, people):
    _sam, fay = people
    work = Work(kind="workflow", target=TRIAGE)
    with pytest.raises(NotFound):
        await runtime.service(Launcher).start(fay, work, caller="a2a")
    with pytest.raises(NotFound):
        await runtime.service(Schedules).add(fay, work, "0 8 1 1 *", "UTC")
    report = await runtime.service(UserTools).call(fay, Call("workflows", TRIAGE, {}), "live")
    assert [step.result for step in report.steps] == [f"There is no tool named {TRIAGE}, so nothing was done."]


async def test_a_schedule_says_why_it_cannot_run_once_its_owner_has_left_the_group(runtime, people):
    sam, _fay = people
    schedules = runtime.service(Schedules)
    await schedules.add(sam, Work(kind="workflow", target=TRIAGE), "0 8 1 1 *", "UTC")
    await runtime.service(UserAdmin).change("sam", groups=[])
    assert f"There is no workflow named {TRIAGE}" in str(await schedules.list_owned(sam))


async def test_a_starter_goes_with_its_workflow(runtime, admin):
    await runtime.db.run(servers.put, {"orders": {}})
    [starter] = [each for each in runtime.assistants.named("data_analyst").starters if each.workflow]
    assert is_offered(starter, runtime.library, await runtime.gate.catalogue.access_of(admin))
    await runtime.service(WorkflowGrants).grant(starter.workflow, ["Sales"])
    assert not is_offered(starter, runtime.library, await runtime.gate.catalogue.access_of(admin))


async def test_the_page_saves_groups_and_refuses_none_or_a_stale_form(runtime):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        form = await pages.form("/admin/workflows", f"/{TRIAGE}")
        assert "Name at least one group" in (await form.send(who="groups", groups=" , ")).text
        assert (await form.send(who="groups", groups="Support，  Key  accounts")).is_success
        assert (await form.send(who="everyone")).status_code == 409
        checked = await pages.form("/admin/policy", "/check")
        reply = await checked.send(user="zoe", target=f'["workflows", "{TRIAGE}"]')
        assert "This user does not get this workflow." in reply.text
    groups = {each.name: each.groups for each in await runtime.service(WorkflowGrants).list_all()}
    assert (groups[TRIAGE], groups["code_change"]) == (["Key accounts", "Support"], None)
