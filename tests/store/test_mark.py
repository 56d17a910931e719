"""The signed mark outside the database, and acknowledging what it shows."""

import shutil
from contextlib import closing

import pytest
from pydantic import SecretStr

from glassdesk.core.actors import Actor, acting_as
from glassdesk.core.errors import Conflict, Invalid, SetupError, StorageError
from glassdesk.faces.cli import audit as command
from glassdesk.faces.cli.backup import backup, restore
from glassdesk.features.audit import maintenance
from glassdesk.features.audit import queries as audit_queries
from glassdesk.features.audit.filters import SetupFilter
from glassdesk.store import accounts, preferences
from glassdesk.store.audit import chain
from glassdesk.store.db import statements
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import now
from glassdesk.store.tables.gate import AuditEndsRow, AuditRow

pytestmark = pytest.mark.slow

only_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
only_postgresql = pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
WIPE = "DELETE FROM audit; DELETE FROM audit_ends"
KEEP = "CREATE TABLE old AS SELECT * FROM audit; CREATE TABLE old_ends AS SELECT * FROM audit_ends"
PUT_BACK = f"{WIPE}; INSERT INTO audit SELECT * FROM old; INSERT INTO audit_ends SELECT * FROM old_ends"


def run_sql(db, script):
    with db.engine.begin() as connection:
        for statement in script.split(";"):
            connection.exec_driver_sql(statement)


async def append(db, count=1):
    for _entry in range(count):
        await db.run(chain.record, "sample_data.reset", "company")


def replica_of(settings, folder):
    key = SecretStr((settings.data_dir / "secret.key").read_text())
    return settings.model_copy(update={"data_dir": folder, "secret_key": key})


@pytest.mark.parametrize("damage", [WIPE, PUT_BACK])
async def test_a_wiped_or_older_log_fails_however_much_follows_until_that_is_acknowledged(db, settings, damage, capsys):
    await append(db, 2)
    run_sql(db, KEEP)
    await append(db, 2)
    run_sql(db, damage)

    for _time in range(2):
        with pytest.raises(Conflict, match="entries up to 4 are missing"):
            await maintenance.verify(db)
        await append(db, 5)
    with pytest.raises(Conflict, match="does not verify"):
        await maintenance.prune(db, now())
    with pytest.raises(Invalid, match="reason"):
        await maintenance.acknowledge(db, " ")

    await command.acknowledge(settings, "The disk failed")
    await append(db)
    await command.verify(settings)
    assert "acknowledged a fault: The disk failed" in capsys.readouterr().out
    with pytest.raises(Conflict, match="nothing to acknowledge"):
        await maintenance.acknowledge(db, "Again")

    run_sql(db, damage)
    with pytest.raises(Conflict, match="missing"):
        await maintenance.verify(db)


@only_sqlite
async def test_a_spell_on_an_older_file_shows_after_the_newer_is_put_back(settings, tmp_path):
    async def use(keep_as):
        with closing(Database(settings)) as db:
            await db.migrate()
            await append(db)
        shutil.copy(file, tmp_path / keep_as)

    file = settings.data_dir / "glassdesk.db"
    await use("older")
    await use("newer")
    shutil.copy(tmp_path / "older", file)
    await use("hidden")
    shutil.copy(tmp_path / "newer", file)
    with pytest.raises(Conflict, match="older database was put back"):
        await command.verify(settings)


@only_sqlite
@pytest.mark.parametrize("content", [None, b"", b"[1]", b'[1, "", 0, "forged"]', b"\xff"])
async def test_removing_or_forging_the_mark_shows_too(db, content):
    await append(db, 2)
    db.mark_file.path.unlink()
    if content is not None:
        db.mark_file.path.write_bytes(content)

    for _time in range(2):
        with pytest.raises(Conflict, match="removed or altered"):
            await maintenance.verify(db)
        await append(db)


@only_sqlite
@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM audit",
        "DELETE FROM audit_ends",
        "DELETE FROM audit WHERE id IN (2, 5)",
        "UPDATE audit SET target = 'x' WHERE id = 3",
        "UPDATE audit SET action = NULL, target = NULL, makers = NULL WHERE id = 3",
        "UPDATE audit SET arguments = '{' WHERE id = 3",
    ],
)
async def test_an_acknowledgement_covers_the_faults_that_it_found_and_no_later_one(db, damage):
    await append(db, 5)
    run_sql(db, damage)
    await maintenance.acknowledge(db, "Looked into")
    await append(db)
    await maintenance.verify(db)

    run_sql(db, "UPDATE audit SET caller = 'x' WHERE id = (SELECT min(id) FROM audit)")
    with pytest.raises(Conflict):
        await maintenance.verify(db)


@only_postgresql
async def test_a_gap_that_one_replica_sees_shows_at_all_and_is_acknowledged_once(db, settings, tmp_path):
    with (
        closing(Database(replica_of(settings, tmp_path / "away"))) as away,
        closing(Database(replica_of(settings, tmp_path / "new"))) as new,
    ):
        await append(away)
        run_sql(db, KEEP)
        for replica in (db, away, db):
            await append(replica)
        assert [await maintenance.verify(replica) for replica in (db, away, new)] == [4, 4, 4]

        run_sql(db, PUT_BACK)
        await db.run(chain.compare_with_mark)
        with pytest.raises(Conflict, match="entries up to 4 are missing"):
            await maintenance.verify(new)

        await maintenance.acknowledge(new, "The standby took over")
        await append(away)
        assert [await maintenance.verify(replica) for replica in (db, away, new)] == [5, 5, 5]


@only_sqlite
async def test_a_restore_records_itself_and_what_it_left_behind(settings, tmp_path, capsys):
    with closing(Database(settings)) as db:
        await db.migrate()
        await append(db, 2)
        await backup(settings, tmp_path / "monday.zip")
        await append(db, 5)
    (settings.data_dir / "glassdesk.db").unlink()

    await restore(settings, tmp_path / "monday.zip")
    await command.verify(settings)

    assert "Entry 3: the backup monday.zip was restored" in capsys.readouterr().out
    with closing(Database(settings)) as db:
        [entry] = await db.run(audit_queries.list_setup_changes, SetupFilter(action="backup"), 9)
    assert (entry.before["last_entry"], entry.after["last_entry"]) == (7, 2)


@only_sqlite
async def test_a_log_from_before_marks_verifies_and_goes_on(db):
    def sign_as_then(session):
        entry = AuditRow(id=1, phase="intent", user="ana", caller="api", run_id="r", step_id="s", trace_id="t")
        entry.sqlmodel_update({"server": "till", "tool": "pay", "status": "running", "arguments": {"amount": 5}})
        entry.digest = chain.digest_of(entry)
        facts = [1, entry.time.isoformat(), "intent", "ana", "api", "r", "s", "t", "till", "pay", "running"]
        entry.link = db.vault.sign(["link", "", *facts, *[None] * 6, entry.digest])
        statements.add(session, entry)
        signature = db.vault.sign(["ends", 0, "", 1, entry.link])
        statements.add(session, AuditEndsRow(last_id=1, last_link=entry.link, signature=signature))

    await db.run(sign_as_then)
    assert await maintenance.verify(db) == 1
    await append(db)
    assert await maintenance.verify(db) == 2


@only_sqlite
async def test_a_command_under_another_key_changes_nothing(db, settings):
    await db.run(accounts.ensure_first_admin)
    with (
        closing(Database(settings.model_copy(update={"secret_key": SecretStr("another")}))) as stranger,
        acting_as(Actor("(root)", "command")),
    ):
        with pytest.raises(SetupError, match="as the server has it"):
            await stranger.run(accounts.set_password, "admin", "a hash", "", False)
        with pytest.raises(SetupError, match="another secret key"):
            await maintenance.acknowledge(stranger, "It does not verify")
    assert await maintenance.verify(db) == 1


@only_sqlite
async def test_a_change_whose_entry_cannot_be_written_is_not_made(db):
    run_sql(db, "ALTER TABLE audit RENAME TO away")
    with pytest.raises(StorageError):
        await db.run(preferences.change_controls, {"frozen": True})
    run_sql(db, "ALTER TABLE away RENAME TO audit")
    assert ((await db.run(preferences.get_controls)).frozen, await maintenance.verify(db)) == (False, 0)
