"""One switch removes the sample company, and brings it back as it was."""

import pytest

from glassdesk.core.errors import Conflict
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.routines import queries as routines_queries
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.plan import PlannedCall, Routine, RoutinePlan
from glassdesk.features.routines.work import Work
from glassdesk.features.samples.service import SampleCompany
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.tour.service import Tour
from glassdesk.features.uploads.sample_files import SampleFiles
from glassdesk.features.workflows.service import WorkflowGrants
from glassdesk.runtime.starters import is_offered
from glassdesk.store import policies, servers
from glassdesk.store.rules import NewRule
from glassdesk.toolbox.config import bundled
from tests.support.in_process import add_server, use
from tests.support.pages import Pages

OFFER = "You have a server of your own now"
OWN_WORKFLOW = '''
from glassdesk.workflows import Flow, Inputs, Output, workflow

@workflow()
async def ticket_triage(flow: Flow, inputs: Inputs) -> Output:
    """Sorts our own tickets."""
    return Output(answer="Sorted.")
'''


async def workflows_of(runtime, user):
    return [each.name for each in await runtime.service(Launcher).list_runnables(user) if each.kind == "workflow"]


async def starter_messages(runtime, user):
    access = await runtime.gate.catalogue.access_of(user)
    starters = [starter for assistant in runtime.assistants.all.values() for starter in assistant.starters]
    return " ".join(starter.message for starter in starters if is_offered(starter, runtime.library, access))


@pytest.mark.slow
async def test_the_samples_go_and_come_back_and_a_re_pointed_server_is_left_alone(running, raw, monkeypatch):
    monkeypatch.setattr(bundled, "NAMES", ("inventory", "orders"))
    async with running(demo=True) as runtime, Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        await runtime.toolbox.settled()
        await runtime.service(PolicyAdmin).put_rule(NewRule(server="inventory", policy="deny", group="Interns"))
        assert OFFER not in (await pages.get("/admin/servers")).text
        await add_server(runtime, "orders", raw)
        assert OFFER in (await pages.get("/admin/servers")).text
        assert "ORD-123456" in await starter_messages(runtime, pages.user)
        real = runtime.toolbox.named("orders")

        form = await pages.form("/admin/sample-company", "/sample-company")
        assert (await form.send(enabled=None)).is_success

        assert {"inventory", "nutrition"}.isdisjoint(runtime.toolbox.servers)
        assert runtime.toolbox.named("orders") is real
        assert (await use(runtime, "orders", "read")).status == "ok"
        assert "no tool named" in (await use(runtime, "inventory", "get_product_stock", product_id="A001")).result
        assert await workflows_of(runtime, pages.user) == []
        assert "ORD-123456" not in await starter_messages(runtime, pages.user)
        assert await runtime.service(SampleFiles).list_for(pages.user) == []
        with pytest.raises(Conflict):
            await runtime.service(Tour).start(pages.user)
        assert OFFER not in (await pages.get("/admin/servers")).text
        assert (await pages.get("/admin/policy")).is_success

    async with running(demo=True) as runtime:
        assert "inventory" not in runtime.toolbox.servers
        await runtime.service(SampleCompany).switch(True)
        assert (await use(runtime, "inventory", "get_product_stock", product_id="A001")).status == "ok"
        assert [rule.group for rule in (await runtime.gate.catalogue.access_of(None)).rules] == ["Interns"]


async def test_another_process_holds_to_the_switch_at_once(runtime, admin, running):
    async with running() as other:
        await other.service(SampleCompany).switch(False)
    assert await workflows_of(runtime, admin) == []
    await runtime.toolbox.catch_up()
    assert "nutrition" not in runtime.toolbox.servers


async def test_a_workflow_that_an_admin_wrote_or_gave_out_stays(running, tmp_path):
    (tmp_path / "data" / "agents").mkdir()
    (tmp_path / "data" / "agents" / "ticket_triage.py").write_text(OWN_WORKFLOW)
    async with running() as runtime:
        await runtime.service(SampleCompany).switch(False)
        await runtime.service(WorkflowGrants).grant("nutrition_planner", None)

        assert await workflows_of(runtime, await runtime.accounts.first_admin()) == [
            "nutrition_planner",
            "ticket_triage",
        ]
        assert (await use(runtime, "nutrition", "get_profile")).status == "ok"
        assert (await runtime.service(SampleCompany).describe()).kept_workflows == ["nutrition_planner"]


async def test_a_real_server_does_not_inherit_the_policy_of_a_removed_sample(runtime, raw):
    await runtime.db.run(servers.put, {"inventory": {"enabled": False}})
    await runtime.db.run(policies.change_settings, "inventory", "", {"policy": "allow"})
    await runtime.service(SampleCompany).switch(False)

    await add_server(runtime, "inventory", raw)

    assert runtime.toolbox.named("inventory").status == "up"
    assert (await runtime.gate.catalogue.access_of(None)).settings == {}


async def test_it_says_beforehand_which_routines_and_schedules_would_fail(runtime, admin):
    calls = {
        "Diet": PlannedCall(server="nutrition", tool="get_profile", arguments={}),
        "Stock": PlannedCall(server="data", tool="query", arguments={"sql": "FROM company.products"}),
        "Sums": PlannedCall(server="data", tool="query", arguments={"sql": "SELECT 1"}),
    }
    for number, (name, call) in enumerate(calls.items()):
        routine = Routine(str(number) * 32, name, admin.name, None, RoutinePlan(steps=[call]))
        await runtime.db.run(routines_queries.put, admin, routine)
    schedules = runtime.service(Schedules)
    await schedules.add(admin, Work(kind="workflow", target="ticket_triage"), "0 8 1 1 *", "UTC")
    await schedules.add(admin, Work(kind="prompt", target="Any news?"), "0 8 1 1 *", "UTC")

    parts = (await runtime.service(SampleCompany).describe()).model_dump()

    assert parts["routines"] == [{"name": "Diet", "owner": admin.name}, {"name": "Stock", "owner": admin.name}]
    assert parts["schedules"] == [{"name": "Ticket triage", "owner": admin.name}]
