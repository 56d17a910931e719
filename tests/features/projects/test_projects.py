"""A project gives its chats instructions and collections, and is its owner's alone."""

import pytest

from glassdesk.core.errors import Conflict, Invalid, NotFound, TooLarge
from glassdesk.core.users import Audience
from glassdesk.features.history.service import History
from glassdesk.features.knowledge.scope import Scope
from glassdesk.features.knowledge.service import Collections
from glassdesk.features.projects import queries
from glassdesk.features.projects.service import Projects
from glassdesk.features.sharing.service import Sharing
from glassdesk.inference.constrained.script import build_opening
from glassdesk.inference.constrained.tool_grammar import ToolGrammar
from glassdesk.inference.prompt import Prompt

EUROS = "Give all amounts in euros."


@pytest.fixture
def projects(runtime):
    return runtime.service(Projects)


@pytest.fixture
def say(runtime, model):
    async def send(user, **options):
        """Returns the run's context, and the system message that its model read."""
        model.play("Hello.")
        run = await runtime.sessions.start(user, "Hello", caller="api", **options)
        await run.task
        return run.ctx, model.requests[-1]["messages"][0]["content"]

    return send


async def test_instructions_follow_the_shared_prefix_while_a_chat_is_in_the_project(projects, admin, say):
    project = await projects.create(admin, {"name": "Audit", "instructions": EUROS})
    outside, usual = await say(admin)
    inside, with_project = await say(admin, project_id=project.id)
    assert with_project.startswith(usual)
    assert with_project.endswith(EUROS)

    await projects.change_thread(admin, outside.thread_id, project_id=project.id)
    await projects.change_thread(admin, inside.thread_id, project_id=None)
    assert (await say(admin, thread_id=outside.thread_id))[1] == with_project
    assert (await say(admin, thread_id=inside.thread_id))[1] == usual


@pytest.mark.parametrize("with_example", [True, False])
def test_a_model_without_tool_calling_reads_them_last_too(with_example):
    usual, with_project = (
        "\n".join(message.text for message in build_opening(prompt, ToolGrammar([], [], "en"), with_example))
        for prompt in (Prompt("Be brief.", []), Prompt("Be brief.", [], project_instructions=EUROS))
    )
    today = Prompt("", []).today_note
    assert usual.partition(today)[0] == with_project.partition(today)[0]
    assert EUROS in with_project.partition(today)[2]


async def test_deleting_a_project_keeps_its_chats_and_their_pins(projects, admin, say):
    project = await projects.create(admin, {"name": "Audit", "instructions": EUROS})
    ctx, _system = await say(admin, project_id=project.id)
    await projects.change_thread(admin, ctx.thread_id, is_pinned=True)

    await projects.delete(admin, project.id)

    assert [(chat.id, chat.project_id) for chat in await projects.list_pinned(admin)] == [(ctx.thread_id, None)]
    assert EUROS not in (await say(admin, thread_id=ctx.thread_id))[1]


async def test_a_project_gives_no_collection_that_its_owner_may_not_read(runtime, projects, admin, say):
    fay = await runtime.accounts.create("fay", "member", groups=["Finance"])
    collections = runtime.service(Collections)
    ledgers = await collections.create(admin, "Ledgers", ["Finance"])
    salaries = await collections.create(admin, "Salaries", ["HR"])
    await collections.create(admin, "Handbook", None)
    with pytest.raises(Invalid, match="not shared with you"):
        await projects.create(fay, {"name": "Pay", "collections": [salaries.id]})

    project = await projects.create(fay, {"name": "Audit", "collections": [ledgers.id]})
    ctx, _system = await say(fay, project_id=project.id)
    assert [each.name for each in await runtime.service(Scope).of(ctx)] == ["Ledgers"]

    await collections.change(admin, ledgers.id, {"groups": ["HR"]})
    await projects.change(fay, project.id, {"name": "Audit 2026", "collections": [ledgers.id]})
    assert await runtime.service(Scope).of(ctx) == []


async def test_neither_a_share_nor_a_copy_takes_the_project_or_the_pin_along(runtime, projects, admin, say):
    fay = await runtime.accounts.create("fay", "member")
    project = await projects.create(admin, {"name": "Audit", "instructions": EUROS})
    ctx, _system = await say(admin, project_id=project.id)
    await projects.change_thread(admin, ctx.thread_id, is_pinned=True)
    await runtime.service(Sharing).set_readers(admin, ctx.thread_id, Audience(["fay"]))

    copy = await projects.get_thread(fay, await runtime.service(Sharing).copy(fay, ctx.thread_id))

    assert (copy.project_id, copy.is_pinned) == (None, False)
    assert EUROS not in (await say(fay, thread_id=copy.id))[1]
    assert EUROS.encode() not in (await runtime.service(History).export(fay, ctx.thread_id, "json")).content


async def test_not_even_an_admin_reaches_another_users_project_or_chat(runtime, projects, admin, say):
    fay = await runtime.accounts.create("fay", "member")
    project = await projects.create(fay, {"name": "Audit"})
    hers, _system = await say(fay, project_id=project.id)
    own, _system = await say(admin)
    attempts = [
        projects.get(admin, project.id),
        projects.change(admin, project.id, {"name": "Mine"}),
        projects.delete(admin, project.id),
        projects.create(admin, {"name": "Mine"}, hers.thread_id),
        projects.change_thread(admin, hers.thread_id, is_pinned=True),
        projects.change_thread(admin, own.thread_id, project_id=project.id),
        say(admin, project_id=project.id),
    ]
    for attempt in attempts:
        with pytest.raises(NotFound):
            await attempt
    assert await projects.list_for(admin) == []
    assert await projects.list_threads(admin, 10, project_id=project.id) == []


async def test_a_bad_name_long_instructions_and_one_pin_too_many_are_refused(projects, admin, say, monkeypatch):
    await projects.create(admin, {"name": " Year  end "})
    with pytest.raises(Conflict):
        await projects.create(admin, {"name": "year end"})
    for fields in ({"name": " "}, {"name": "x" * 101}, {"name": "Long", "instructions": "x" * 10_001}):
        with pytest.raises(Invalid):
            await projects.create(admin, fields)
    monkeypatch.setattr(queries, "MAX_PINNED", 0)
    with pytest.raises(TooLarge):
        await projects.change_thread(admin, (await say(admin))[0].thread_id, is_pinned=True)
