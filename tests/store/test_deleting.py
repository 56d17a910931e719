from datetime import timedelta

import pytest
from sqlalchemy import select, update

from glassdesk.core.errors import Conflict, NotSignedIn
from glassdesk.core.uploads import Spelling
from glassdesk.core.users import Audience
from glassdesk.runtime import audit_log, retention
from glassdesk.runtime.starter import Work
from glassdesk.store import audit, chain, servers, threads, uploads
from glassdesk.store.gate_tables import AuditRow
from glassdesk.store.tables import Table, ThreadRow, now


def tables_with(runtime, words):
    with runtime.db.engine.connect() as connection:
        return {
            each.name for each in Table.metadata.sorted_tables if words in repr(connection.execute(select(each)).all())
        }


async def test_deleting_a_user_leaves_only_their_name_in_the_audit_log(runtime, till, admin, model):
    ana = await runtime.accounts.create("ana-maria", "member")
    model.play("Private answer")
    await (await runtime.sessions.start(ana, "Private question", caller="api")).settled()
    await runtime.memories.add(ana, "Private fact")
    await runtime.business.uploads.add(ana, "notes.txt", b"Private notes", Spelling())
    await runtime.schedules.add(ana, Work(kind="prompt", target="Private prompt"), "0 0 1 1 *", None)
    await runtime.accounts.issue_token(ana)
    with pytest.raises(NotSignedIn):
        await runtime.accounts.verify("ana-maria", "a guess", "127.0.0.1")
    await runtime.toolbox.save("till", None, Audience(["ana-maria", "admin"]))
    assert (await till.use(ana, "pay", to="Private payee")).status == "waiting"
    await till.use(admin, "balance", note="Kept")

    with pytest.raises(Conflict, match="yourself"):
        await runtime.people.delete("admin", admin)
    await runtime.people.delete("Ana-Maria", admin)

    assert [tables_with(runtime, each) for each in ("Private", ana.id, "ana-maria")] == [set(), set(), {"audit"}]
    assert tables_with(runtime, "Kept") == {"audit", "steps"}
    assert (await runtime.db.run(servers.named, "till")).audience["users"] == ["admin"]
    assert (await audit_log.verify(runtime.db), till.payments) == (4, [])


async def test_deleting_a_user_hides_no_alteration(runtime, till, admin):
    await till.use(await runtime.accounts.create("ana", "member"), "balance")
    await runtime.db.run(lambda session: session.exec(update(AuditRow).filter_by(id=2).values(result="Forged")))
    await runtime.people.delete("ana", admin)

    with pytest.raises(Conflict, match="Entry 2 was altered"):
        await audit_log.verify(runtime.db)


async def test_retention_deletes_what_is_old_and_idle_and_the_log_still_verifies(runtime, till, admin, monkeypatch):
    async def left():
        chats = await runtime.db.run(threads.listing, admin.id, "", 9, 0)
        entries = await runtime.db.run(audit.listing, audit.Filter({}), 9)
        return (
            sorted(each.title[7:] for each in chats),
            len(await runtime.db.run(uploads.listing, admin.id)),
            len(entries),
        )

    monkeypatch.setattr(chain, "BATCH", 2)
    for tool in ("balance", "pay", "search"):
        await till.use(admin, tool)
    await runtime.business.uploads.add(admin, "notes.txt", b"Hello", Spelling())
    old = update(ThreadRow).where(ThreadRow.title != "Till · Search").values(updated_at=now() - timedelta(31))
    await runtime.db.run(lambda session: session.exec(old))

    await retention.apply(runtime.db, runtime.settings)
    assert await left() == (["Balance", "Pay", "Search"], 1, 5)
    days = {"keep_chats_days": 30, "keep_files_days": 30, "keep_audit_days": 30}
    await retention.apply(runtime.db, runtime.settings.model_copy(update=days))
    assert await left() == (["Pay", "Search"], 1, 5)
    await retention.apply(runtime.db, runtime.settings.model_copy(update=dict.fromkeys(days, 1e-9)))
    assert await left() == (["Pay"], 0, 0)
    await till.use(admin, "balance")
    assert await audit_log.verify(runtime.db) == 7
