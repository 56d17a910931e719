import asyncio
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from glassdesk.core.errors import Conflict, NotSignedIn
from glassdesk.core.events import Usage
from glassdesk.core.uploads import Spelling
from glassdesk.core.users import Audience
from glassdesk.features.audit import maintenance
from glassdesk.features.audit import queries as audit_queries
from glassdesk.features.audit.filters import CallFilter
from glassdesk.features.memories import queries as memories_queries
from glassdesk.features.memories.service import Memories
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.features.uploads.service import Uploads
from glassdesk.features.users.service import UserAdmin
from glassdesk.runtime import retention
from glassdesk.store import budgets, servers, threads
from glassdesk.store.audit import chain
from glassdesk.store.db import scrubbing
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.base import BaseTable, now
from glassdesk.store.tables.gate import AuditRow
from glassdesk.store.tables.runs import ThreadRow
from glassdesk.wiring import build_runtime

pytestmark = pytest.mark.slow

only_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


def is_in_the_files(runtime, words):
    """Another process reads them, since closing a file here would release this one's locks on it."""
    files = runtime.settings.data_dir.glob("glassdesk.db*")
    return subprocess.run(["grep", "-qaF", words, *files], check=False).returncode == 0


def tables_with(runtime, words):
    with runtime.db.engine.connect() as connection:
        return {
            each.name
            for each in BaseTable.metadata.sorted_tables
            if words in repr(connection.execute(select(each)).all())
        }


async def test_deleting_a_user_keeps_their_calls_until_those_are_erased(runtime, till, admin, model):
    ana = await runtime.accounts.create("ana-maria", "member")
    model.play("Private answer")
    await (await runtime.sessions.start(ana, "Private question", caller="api")).settled()
    await runtime.service(Memories).add(ana, "Private fact")
    await runtime.service(Uploads).add(ana, "notes.txt", b"Private notes", Spelling())
    await runtime.service(Schedules).add(ana, Work(kind="prompt", target="Private prompt"), "0 0 1 1 *", None)
    await runtime.accounts.issue_token(ana)
    with pytest.raises(NotSignedIn):
        await runtime.accounts.verify("ana-maria", "a guess", "127.0.0.1")
    await runtime.toolbox.save("till", None, Audience(["ana-maria", "admin"]))
    assert (await till.use(ana, "pay", to="Private payee")).status == "waiting"
    await till.use(admin, "balance", note="Kept")

    with pytest.raises(Conflict, match="yourself"):
        await runtime.service(UserAdmin).delete("admin", admin)
    await runtime.service(UserAdmin).delete("Ana-Maria", admin)

    assert (tables_with(runtime, "Private"), tables_with(runtime, ana.id)) == ({"audit"}, set())
    assert tables_with(runtime, "ana-maria") == {"audit", "former_usage"}
    calls = await runtime.db.run(audit_queries.list_call_entries, CallFilter({"user": "ana-maria"}), 9)
    assert [call.arguments for call in calls] == [{"to": "Private payee"}] * 2

    await maintenance.erase(runtime.db, {"user": "ana-maria"})
    assert tables_with(runtime, "Private") == set()
    assert tables_with(runtime, "Kept") == {"audit", "steps"}
    assert (await runtime.db.run(servers.get_by_name, "till")).audience["users"] == ["admin"]
    assert till.payments == []
    await maintenance.verify(runtime.db)


async def test_erasing_hides_no_alteration(runtime, till, admin):
    await till.use(await runtime.accounts.create("ana", "member"), "balance")
    await runtime.db.run(lambda session: session.exec(update(AuditRow).filter_by(id=5).values(result="Forged")))
    await maintenance.erase(runtime.db, {"user": "ana"})

    with pytest.raises(Conflict, match="Entry 5 was altered"):
        await maintenance.verify(runtime.db)


async def test_what_deleted_users_have_cost_stays_in_the_totals(runtime, admin):
    await runtime.db.run(budgets.add_usage, admin.id, "a:b", Usage(input_tokens=1, output_tokens=0, cost=0.5))
    for _life in range(2):
        ana = await runtime.accounts.create("ana", "member")
        await runtime.db.run(budgets.add_usage, ana.id, "a:b", Usage(input_tokens=7, output_tokens=3, cost=6))
        await runtime.service(UserAdmin).delete("ana", admin)

    by_day = await runtime.db.run(audit_queries.sum_usage_since, now().date(), False)
    assert sum(cost for _day, _tokens, cost, _unpriced in by_day) == 12.5
    assert await runtime.db.run(audit_queries.sum_usage_since, now().date(), True) == [
        ("admin", 1, 0.5, 0),
        ("ana (deleted)", 20, 12, 0),
    ]


@only_sqlite
async def test_what_is_deleted_is_gone_from_the_files(runtime, till, admin, model):
    ana = await runtime.accounts.create("ana", "member")
    model.play("Yes.", "No.")
    await (chat := await runtime.sessions.start(ana, "First question", caller="api")).settled()
    await (await runtime.sessions.start(ana, "Second question", caller="api")).settled()
    await runtime.service(Memories).add(ana, "A private fact")
    [memory] = await runtime.service(Memories).all(ana)
    upload = await runtime.service(Uploads).add(ana, "notes.txt", b"Private notes", Spelling())
    await till.use(ana, "balance", of="A private account")

    async def delete_and_erase():
        await runtime.service(UserAdmin).delete("ana", admin)
        assert not is_in_the_files(runtime, "Second question")
        await maintenance.erase(runtime.db, {"user": "ana"})

    for words, delete in {
        "First question": lambda: runtime.sessions.delete_thread(ana, chat.ctx.thread_id),
        "A private fact": lambda: runtime.db.run(memories_queries.remove, ana.id, memory.id),
        "Private notes": lambda: runtime.db.run(uploads_queries.remove, ana.id, upload.id),
        "A private account": delete_and_erase,
    }.items():
        assert is_in_the_files(runtime, words)
        await delete()
        assert not is_in_the_files(runtime, words)


@only_sqlite
async def test_a_long_reader_only_delays_that(runtime, admin, monkeypatch):
    monkeypatch.setattr(scrubbing, "RETRY_SECONDS", 0.01)
    await runtime.service(Memories).add(await runtime.accounts.create("ana", "member"), "A private fact")
    with closing(sqlite3.connect(runtime.settings.data_dir / "glassdesk.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM users")
        await runtime.service(UserAdmin).delete("ana", admin)
        assert is_in_the_files(runtime, "A private fact")

    async with asyncio.timeout(30):
        while await asyncio.to_thread(is_in_the_files, runtime, "A private fact"):
            pass


@only_sqlite
async def test_the_files_are_private_also_in_an_open_folder(settings):
    settings.data_dir.mkdir(mode=0o755)
    (settings.data_dir / "glassdesk.db").touch(0o644)
    async with build_runtime(settings).running() as runtime:
        await runtime.accounts.first_admin()
        files = [*settings.data_dir.glob("glassdesk.db*"), settings.data_dir / "audit.mark"]
        assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 4


async def test_retention_deletes_what_is_old_and_idle_and_the_log_still_verifies(runtime, till, admin, monkeypatch):
    async def left():
        chats = await runtime.db.run(threads.list_threads, admin.id, "", 9, 0)
        entries = await runtime.db.run(audit_queries.list_call_entries, CallFilter({}), 9)
        return (
            sorted(each.title[7:] for each in chats),
            len(await runtime.db.run(list_uploads, admin.id)),
            len(entries),
        )

    monkeypatch.setattr(chain, "BATCH", 2)
    for tool in ("balance", "pay", "search"):
        await till.use(admin, tool)
    await runtime.service(Uploads).add(admin, "notes.txt", b"Hello", Spelling())
    old = update(ThreadRow).where(ThreadRow.title != "Till · Search").values(updated_at=now() - timedelta(31))
    await runtime.db.run(lambda session: session.exec(old))

    await retention.apply(runtime.cleanups)
    assert await left() == (["Balance", "Pay", "Search"], 1, 5)
    await retention.apply([replace(cleanup, keep_days=30) for cleanup in runtime.cleanups])
    assert await left() == (["Pay", "Search"], 1, 5)
    await retention.apply([replace(cleanup, keep_days=1e-9) for cleanup in runtime.cleanups])
    assert await left() == (["Pay"], 0, 0)
    await till.use(admin, "balance")
    assert await maintenance.verify(runtime.db) == 10  # with a server, a user, and the pruning
