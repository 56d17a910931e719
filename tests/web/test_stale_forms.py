"""A form that was loaded before a change does not undo it."""

import asyncio
from urllib.parse import urlsplit

import pytest
from pydantic import SecretStr

from glassdesk.core.uploads import Spelling
from glassdesk.faces.routes import PAGE_ROUTERS
from glassdesk.features.data import queries as data_queries
from glassdesk.features.knowledge.service import Collections
from glassdesk.features.memories.service import Memories
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.projects.service import Projects
from glassdesk.features.reports import queries as reports_queries
from glassdesk.features.routines import queries as routines_queries
from glassdesk.features.routines.plan import PlannedCall, Routine, RoutinePlan
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.uploads.service import Uploads
from glassdesk.features.users.service import UserAdmin
from glassdesk.store.rules import NewRule
from glassdesk.store.tables.files import DatabaseRow
from glassdesk.wiring import build_runtime
from tests.support.app_server import show_app
from tests.support.claims import assert_claimed
from tests.support.desk import PASSWORD
from tests.support.in_process import add_server, settings_in
from tests.support.offers import offer
from tests.support.pages import Pages

ADVICE = (
    "{route} does not refuse a stale form. If it edits what is stored, give it the dependency `unchanged(...)` of "
    "glassdesk/web/staleness.py. If its form cannot undo a later change, {declare}."
)
SERVER = "/admin/servers/crm"
TOOL = "/admin/server/tool?server=crm&tool=write"
READER = "/admin/server/reader?server=crm&tool=write"
EFFECTS = "/admin/server/effects?server=crm"
APPS = "/admin/server/apps?server=crm"
ROUTINE = "0" * 32
# A page, where its form goes, what is saved first, and what is then sent from the page as it was.
EDITS = [
    ("/admin/users", "/users/aiko", {"active": None}, {"groups": "Sales"}),
    (SERVER, "/crm/trust", {"untrusted": "on"}, {}),
    (SERVER, "/crm/policy", {"policy": "deny"}, {"policy": "ask"}),
    ("/admin/server?name=crm", "/server", {"audience": "some", "groups": "Sales"}, {"per_user": "no"}),
    ("/admin/server?name=crm", "/server", {"headers": "X-Team: a"}, {"audience": "some"}),
    (TOOL, "/tool", {"calls_per_minute": "1"}, {"fixture": "Done."}),
    (APPS, "/apps", {"domain": "https://example.com"}, {}),
    (READER, "/reader", {"do": "off"}, {"do": "reset"}),
    ("/admin/policy", "/rules?id=1", {"group": "Sales"}, {"policy": "allow"}),
    ("/admin/policy", "/rules/1", {"move": "down"}, {"move": "out"}),
    ("/admin/controls", "/frozen", {"is_on": "on"}, {}),
    ("/admin/model", "/model", {"name": "one"}, {"name": "another"}),
    ("/admin/model", "/offers/change", {"window": "9000"}, {"everyone": None}),
    ("/admin/model", "/default", {"default": "Own"}, {"everyone": None}),
    ("/admin/model", "/kept", {"kept:openai": "Legal"}, {"kept:azure": "Sales"}),
    ("/admin/databases", "/erp", {"everyone": None, "groups": "Sales"}, {}),
    ("/admin/assistants", "/assistants", {"no_tools": "on"}, {"description": "Helps."}),
    ("/memories", "/delete", {"text": "I look after the south"}, {"text": "I look after the east"}),
    ("/admin/costs", "/budget", {"cost": "5"}, {"tokens": "9"}),
    ("/account", "/email", {"email": "zoe@example.com"}, {"email": ""}),
    (f"/routines/{ROUTINE}", ROUTINE, {"name": "Weekly"}, {}),
    ("/schedules", "/schedules/", {"do": "pause"}, {"do": "resume"}),
    ("/admin/servers", "/crm/switch", {"enabled": None}, {}),
]


def form_routes():
    routes = [route for router in PAGE_ROUTERS for route in router.routes]
    return [route for route in routes if "POST" in route.methods]


def is_guarded(route):
    return any(each.dependency.__qualname__.startswith("unchanged.") for each in route.dependencies)


def route_of(target):
    return next(route for route in form_routes() if route.path_regex.match(urlsplit(target).path))


@pytest.fixture
async def pages(tmp_path, model, raw):
    """An admin's pages, with one of everything on them. No setting fixes the model."""
    settings = settings_in(tmp_path, openai_base_url=model.url, openai_api_key=SecretStr("sk-of-the-test"))
    async with build_runtime(settings).running() as runtime, Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        await runtime.accounts.create("aiko", "member", groups=["Lab"])
        show_app(raw, connectDomains=["https://example.com"])
        await add_server(runtime, "crm", raw)
        for policy in ("deny", "ask"):
            await runtime.service(PolicyAdmin).put_rule(NewRule(server="crm", tool="write", policy=policy))
        await runtime.db.run(
            data_queries.add, DatabaseRow(name="erp", sealed_url=runtime.db.vault.seal("sqlite:///erp"))
        )
        await offer(runtime, "Own", model)
        await runtime.service(Memories).add(pages.user, "I look after the north")
        await runtime.db.run(reports_queries.put_letterhead, "paper.docx", b"It is only listed.")
        recipe = RoutinePlan(steps=[PlannedCall(server="crm", tool="read", arguments={})])
        await runtime.db.run(routines_queries.put, pages.user, Routine(ROUTINE, "Daily", "zoe", None, recipe))
        await runtime.service(Schedules).add(pages.user, Work(kind="prompt", target="Any news?"), "0 8 1 1 *", "UTC")
        yield pages


def test_every_route_that_edits_what_is_stored_refuses_a_stale_form():
    unguarded = {f"POST {route.path}": route.endpoint.__module__ for route in form_routes() if not is_guarded(route)}
    assert_claimed("OVERWRITE_NOTHING", unguarded, ADVICE)


async def test_every_form_for_such_a_route_holds_the_version_that_it_shows(pages):
    await (await pages.form("/admin/assistants", "/assistants")).send(instructions="So that it can be removed.")
    gets = {route.path for route in form_routes()} | {
        "/account",
        "/admin/costs",
        "/admin/policy",
        "/admin/workflows",
        "/routines",
        "/schedules",
    }
    plain = [page for page in sorted(gets) if "{" not in page and (await pages.get(page)).status_code == 200]
    reached = set()
    (schedule,) = await pages.runtime.service(Schedules).list_rows(pages.user)
    plain += [f"/schedules/{schedule.id}/edit", f"/schedules/{schedule.id}/approval?tool=mailer__send_mail"]
    await pages.runtime.service(Uploads).add(pages.user, "fees.csv", b"who,fee\nAnn,1", Spelling())
    plain.append("/files/tables/fees")
    collection = await pages.runtime.service(Collections).create(pages.user, "Policies", [])
    plain.append(f"/knowledge/{collection.id}")
    project = await pages.runtime.service(Projects).create(pages.user, {"name": "Audit"})
    plain.append(f"/projects/{project.id}")
    for page in [*plain, SERVER, TOOL, READER, EFFECTS, APPS, "/admin/server?name=crm", f"/routines/{ROUTINE}"]:
        for form in await pages.forms(page):
            guarded = [route_of(target).path for target in form.targets if is_guarded(route_of(target))]
            is_a_new_rule = form.targets[0] == "/admin/policy/rules"
            assert "seen" in form.fields or not guarded or is_a_new_rule, (page, form.targets)
            reached.update(guarded)

    after_a_run = {"/schedules/{schedule_id}/allow/{step_id}"}
    assert reached | after_a_run == {route.path for route in form_routes() if is_guarded(route)}, (
        "No form was found for a guarded route. Have the `pages` fixture store what it edits, and visit its page here."
    )


async def test_on_each_page_a_form_that_was_loaded_before_a_change_is_refused(pages):
    for page, target, change, other in EDITS:
        form = await pages.form(page, target)
        assert not (await form.send(**change)).is_error, target
        saved = (await pages.form(page, target)).fields

        refusal = await form.send(**other)
        assert (refusal.status_code, "Nothing was changed" in refusal.text) == (409, True), target
        assert (await pages.form(page, target)).fields == saved


async def test_a_user_who_was_disabled_meanwhile_is_neither_enabled_nor_given_a_password(pages):
    form = await pages.form("/admin/users", "/users/aiko")
    await pages.runtime.service(UserAdmin).change("aiko", disabled=True)

    assert (await form.send(password=PASSWORD)).status_code == 409
    aiko = await pages.runtime.accounts.named("aiko")
    assert (aiko.disabled, aiko.has_password) == (True, False)


async def test_the_limits_are_stale_after_a_change_to_them_but_not_after_a_freeze(pages):
    form = (await pages.forms("/admin/controls"))[-1]
    await pages.runtime.service(PolicyAdmin).change_controls({"frozen": True})
    assert (await form.send(calls_per_minute="5")).status_code == 200
    assert (await form.send(daily_tokens="5")).status_code == 409

    controls = await pages.runtime.service(PolicyAdmin).controls()
    assert (controls.frozen, controls.calls_per_minute, controls.daily_tokens) == (True, 5, None)


async def test_a_form_of_something_that_was_removed_does_not_bring_it_back(pages):
    form = await pages.form("/admin/server?name=crm", "/server")
    await pages.runtime.toolbox.remove("crm")

    assert "removed after the page was loaded" in (await form.send()).text
    assert "crm" not in pages.runtime.toolbox.servers


async def test_of_saves_that_race_one_is_made(pages):
    form = await pages.form("/admin/users", "/users/aiko")
    groups = [f"Team {number}" for number in range(6)]
    replies = await asyncio.gather(*(form.send(groups=group) for group in groups))

    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409, 409, 409]
    saved = [group for group, reply in zip(groups, replies, strict=True) if reply.is_success]
    assert list((await pages.runtime.accounts.named("aiko")).groups) == saved


async def test_of_two_that_add_one_name_at_once_one_is_refused(pages, raw):
    form = await pages.form("/admin/server", "/server")
    replies = await asyncio.gather(*(form.send(name="new", url=f"{raw.url}/{path}") for path in "ab"))
    assert sorted(reply.status_code for reply in replies) == [303, 409]


@pytest.mark.parametrize(("revoke", "left"), [("on", 0), (None, 1)])
async def test_a_new_password_revokes_tokens_on_request(pages, revoke, left):
    accounts = pages.runtime.accounts
    aiko = await accounts.named("aiko")
    await accounts.issue_token(aiko)

    form = await pages.form("/admin/users", "/users/aiko")
    assert "revoke_tokens" in form.element.inputs
    assert (await form.send(groups="Sales", password=PASSWORD, revoke_tokens=revoke)).status_code == 200
    assert len(await accounts.tokens(aiko)) == left
