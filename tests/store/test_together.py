"""Transactions side by side, from two processes' worth of connections."""

import asyncio
import time
from contextlib import closing
from datetime import timedelta

import numpy as np
import pytest
from pydantic import SecretStr

from glassdesk.core.errors import Conflict, SetupError, StorageError, TooFast
from glassdesk.features.memories import queries as memories_queries
from glassdesk.features.schedules import queries as schedules_queries
from glassdesk.store import access, accounts, leases, preferences, runs
from glassdesk.store.db import engines
from glassdesk.store.db.database import Database
from glassdesk.store.db.transactions import lock
from glassdesk.store.tables.automations import ScheduleRow
from glassdesk.store.tables.base import new_id, now
from glassdesk.store.tables.runs import MessageRow, RunRow

pytestmark = pytest.mark.slow

only_postgresql = pytest.mark.parametrize("settings", ["postgresql"], indirect=True)


@pytest.fixture
def other(settings):
    with closing(Database(settings)) as other:
        yield other


async def at_once(dbs, work):
    return await asyncio.gather(*(work(db) for db in dbs * 5), return_exceptions=True)


async def begin(db, user, thread_id=None, per_minute=99):
    run = RunRow(thread_id=thread_id or new_id(), user_id=user.id, caller="api")
    message = MessageRow(run_id=run.id, seq=1, role="user", text="Hi")
    await db.run(
        runs.begin, run, message, new_thread=not thread_id, per_minute=per_minute, replaces=None, thread_mode=None
    )
    return run


@only_postgresql
async def test_processes_that_start_together_migrate_once(settings, other):
    with closing(Database(settings)) as db:
        # In threads of one process, Alembic's global context also needs the lock to hold.
        assert await at_once([db, other], Database.migrate) == [None] * 10


async def test_a_name_a_rate_and_a_count_of_tries_hold_against_a_crowd(db, other):
    made = await at_once([db, other], lambda each: each.run(accounts.add, "Ana", "admin", None, []))
    (user,) = [each for each in made if not isinstance(each, Conflict)]
    begun = await at_once([db, other], lambda each: begin(each, user, per_minute=3))
    tries = await at_once([db, other], lambda each: each.run(accounts.try_password, "a", "b", timedelta(1), 4, 50))

    assert (sum(isinstance(each, TooFast) for each in begun), tries.count(True)) == (7, 4)


async def test_a_time_fires_once(db, other):
    user, due = await db.run(accounts.ensure_first_admin), now()
    row = ScheduleRow(user_id=user.id, name="", cron="", timezone="", sealed_work="", due_at=due)
    await db.run(schedules_queries.add, row)

    assert await at_once([db, other], lambda each: each.run(schedules_queries.claim, row.id, due, now())) == [None] * 10
    assert len(await db.run(schedules_queries.list_open_firing_ids)) == 1


async def test_what_is_remembered_gives_way_at_once_to_a_change_elsewhere(db, other):
    user = await db.run(accounts.ensure_first_admin)
    first, again = [await db.run(access.read, user.id, None, True) for _time in range(2)]
    await other.run(accounts.change, user.name, {"groups": ["Finance"]})
    await other.run(preferences.change_controls, {"frozen": True})
    later = await db.run(access.read, user.id, None, True)

    assert (first is again, later.groups, later.controls.frozen) == (True, ("Finance",), True)


async def test_memories_are_compared_by_model_size_and_user(db):
    ana, bo = [await db.run(accounts.add, name, "admin", None, []) for name in ("ana", "bo")]
    ids = {}
    for user, text, model, vector in (
        (ana, "near", "m", [0.6, 0.8]),
        (ana, "wider", "m", [1, 0, 0]),
        (ana, "older", "n", [1, 0]),
        (bo, "theirs", "m", [1, 0]),
    ):
        row, _replaced = await db.run(memories_queries.add, user.id, text)
        await db.run(memories_queries.store_vectors, model, [(row, np.float32(vector).tobytes())])
        ids[text] = row.id

    assert await db.run(memories_queries.read_cosines, ana.id, "m", np.float32([1, 0]).tobytes()) == {
        ids["near"]: pytest.approx(0.6)
    }


@only_postgresql
async def test_a_run_is_taken_only_from_a_replica_that_has_gone_and_only_once(db, other):
    for each in (db, other):
        await each.run(leases.renew)
    run = await begin(db, user := await db.run(accounts.ensure_first_admin))

    assert (await other.run(runs.take_over, run.id), await db.run(leases.renew)) == (None, {run.id: 0})
    await db.run(leases.give_up)
    assert await other.run(leases.expire) == ({other.process_id}, [run.id])
    assert (await at_once([other, other], lambda each: each.run(runs.take_over, run.id))).count(user.id) == 1
    assert await db.run(leases.renew) == {}


@only_postgresql
async def test_a_stalled_transaction_loses_its_lock_and_its_changes(db, settings, monkeypatch):
    def stall(session):
        lock(session, "audit")
        preferences.put(session, "stalled", "yes")
        session.flush()
        time.sleep(1.5)

    monkeypatch.setattr(engines, "STALL_SECONDS", 1)
    with closing(Database(settings)) as paused, pytest.raises(StorageError):
        await paused.run_once(stall)
    assert await db.run(preferences.get, "stalled") is None


@only_postgresql
async def test_a_replica_with_another_key_is_refused(db, settings):
    stranger = Database(settings.model_copy(update={"secret_key": SecretStr("another")}))
    with closing(stranger), pytest.raises(SetupError, match="same GLASSDESK_SECRET_KEY"):
        await stranger.migrate()


async def test_a_nul_in_a_question_is_no_fault(db):
    assert await db.run(accounts.find, "a\0b") is None
