"""An admin sees and corrects each reader, and only reads that a user may make unasked are used."""

import pytest

from glassdesk.core.errors import Invalid
from glassdesk.features.changes.readers.definitions import NamedReader
from glassdesk.features.changes.readers.read_back import ReadBack
from glassdesk.features.changes.readers.service import Readers
from glassdesk.features.changes.readers.undo import plan_undo
from glassdesk.features.policy.service import PolicyAdmin
from tests.support.in_process import add_server
from tests.support.pages import Pages
from tests.support.shapes import Jira

PAGE = "/admin/server/reader?server=jira&tool=jira_update_issue"
TRANSITIONS = NamedReader(tool="jira__jira_get_transitions", arguments={"issue_key": "issue_key"})


@pytest.fixture
async def jira(runtime):
    with Jira() as shape:
        await add_server(runtime, "jira", shape)
        yield shape


@pytest.fixture
async def pages(runtime, jira):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


async def find(runtime, user, named=None):
    return await runtime.service(Readers).find(user, runtime.toolbox.tool("jira", "jira_update_issue"), named)


async def test_an_admins_reader_wins_over_a_named_one_which_wins_over_a_found_one(runtime, admin, pages):
    found = await find(runtime, admin)
    assert (found.source, found.reader.tool) == ("schemas", "jira_get_issue")
    named = await find(runtime, admin, TRANSITIONS)
    assert (named.source, named.reader.tool) == ("model", "jira_get_transitions")

    assert (await (await pages.form(PAGE, "/reader")).send()).status_code == 303
    confirmed = await find(runtime, admin, TRANSITIONS)
    assert (confirmed.source, confirmed.reader) == ("admin", found.reader)

    await (await pages.forms(PAGE))[1].send(do="off")
    assert (await find(runtime, admin, TRANSITIONS)).reason == "An admin has chosen not to read this tool's records."


@pytest.mark.parametrize("settings", [{"policy": "ask"}, {"policy": "deny"}, {"policy": "mock"}, {"effect": "write"}])
async def test_a_read_that_is_not_allowed_outright_is_no_reader(runtime, admin, jira, settings):
    await runtime.service(PolicyAdmin).change_tool("jira", "jira_get_issue", settings)
    assert (await find(runtime, admin)).reader is None
    with pytest.raises(Invalid, match="not a read of this server that you may make unasked"):
        await find(runtime, admin, NamedReader(tool="jira_get_issue"))


async def test_a_proof_lasts_until_it_is_refuted_or_a_tool_changes(runtime, admin, jira):
    readers = runtime.service(Readers)
    pairing = await find(runtime, admin)
    proofs = await readers.learn(pairing, frozenset(), ReadBack(proved={"a cost", "b note"}))
    assert await readers.learn(pairing, proofs, ReadBack(refuted={"b note"})) == {"a cost"}
    assert await readers.read_proofs(await find(runtime, admin)) == {"a cost"}

    jira.replies["tools/list"]["tools"][0]["description"] = "It now answers in cents."
    await runtime.toolbox.refresh("jira")
    policy_admin = runtime.service(PolicyAdmin)
    (change,) = await policy_admin.withheld()
    await policy_admin.accept("jira", change.tool, change.digest)
    assert await readers.read_proofs(await find(runtime, admin)) == frozenset()


async def test_the_form_corrects_a_field_and_refuses_what_does_not_fit(runtime, admin, pages):
    form = await pages.form(PAGE, "/reader")
    refusal = await form.send(**{"from:issue_key": ""})
    assert (refusal.status_code, "needs a value for issue_key" in refusal.text) == (422, True)
    assert "cannot be a reader" in (await form.send(read="jira_update_issue")).text
    assert "no argument named price" in (await form.send(other_argument="price", other_field="cost")).text

    await form.send(other_argument="fields.price", other_field="cost")
    aim = (await find(runtime, admin)).aim({"issue_key": "BUY-1", "fields": '{"price": 5}'})
    assert [each.now for each in aim.compare({"key": "BUY-1", "cost": 4})] == [4]
    assert "Set by an admin" in (await pages.get("/admin/server/readers?server=jira")).text


async def test_the_form_names_an_inverse(runtime, admin, pages):
    form = await pages.form(f"{PAGE}&inverse=jira_update_issue", "/inverse")
    await form.send(**{"from:fields": "fixed", "text:fields": '{"status": "Open"}'})
    aim = (await find(runtime, admin)).aim({"issue_key": "BUY-1", "fields": '{"status": "Done"}'})
    assert plan_undo(aim, None, None, ()).arguments == {"issue_key": "BUY-1", "fields": '{"status": "Open"}'}
    assert (await form.send()).status_code == 409
