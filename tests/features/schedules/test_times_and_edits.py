from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from glassdesk.core.errors import Invalid, NotFound
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.edits import Edit
from glassdesk.features.schedules.periods import follow_firings
from glassdesk.features.schedules.standing_approval import Scope
from glassdesk.features.schedules.timing import Timing
from glassdesk.store import approvals, policies, records
from glassdesk.store.tables.base import now
from tests.support.in_process import use
from tests.support.scripted_model import Call

PAY = Call("till__pay", amount=5)
PAY_FIVE = Scope(server="till", tool="pay", pinned={"amount": 5}, varying=[])
NEXT_YEAR = now().year + 1
LOCAL = datetime.fromisoformat(f"{NEXT_YEAR}-01-05T09:00")
TODAY = date(2026, 12, 29)


async def test_a_reminder_fires_once_and_can_be_set_again(planner, model):
    reminder = await planner.add(cron=None, at=LOCAL, timezone="Asia/Tokyo")
    assert reminder.next_times == [datetime(NEXT_YEAR, 1, 5, 0, tzinfo=UTC)]
    model.play("Call the bank.")

    assert (await planner.fire(reminder)).status == "done"
    spent = await planner.service.edit(planner.user, reminder.id, Edit(paused=False))
    assert (spent.next_times, spent.paused) == ([], False)
    assert await planner.runtime.db.run(queries.list_due_times) == []
    again = await planner.service.edit(planner.user, reminder.id, Edit(at=datetime(NEXT_YEAR, 2, 1, tzinfo=UTC)))
    assert len(again.next_times) == 1


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ({"cron": None}, "either cron"),
        ({"at": LOCAL}, "either cron"),
        ({"cron": None, "at": now() - timedelta(minutes=1)}, "has passed"),
        ({"cron": None, "at": datetime.max.replace(tzinfo=UTC)}, "10 years"),
    ],
)
async def test_times_that_cannot_be_kept_are_refused(planner, times, cause):
    with pytest.raises(Invalid, match=cause):
        await planner.add(**times)


def test_missed_times_stand_for_the_last_of_them():
    due, moment = datetime(2024, 1, 1, tzinfo=UTC), datetime(2026, 12, 29, 10, 30, 30, tzinfo=UTC)

    assert Timing("* * * * *", None, "UTC").find_last_missed(due, moment) == moment.replace(second=0)
    assert Timing("0 0 1 * *", None, "UTC").find_last_missed(due, moment) == datetime(2026, 12, 1, tzinfo=UTC)
    assert Timing("0 0 1 * *", None, "UTC").find_last_missed(due, due + timedelta(9)) == due


async def test_a_late_firing_takes_the_day_that_it_was_due_in_its_zone(planner, model):
    schedule = await planner.add(cron=None, at=LOCAL, timezone="Asia/Tokyo")
    model.play("Late.")

    firing = await planner.fire(schedule, due=datetime(2026, 9, 30, 23, tzinfo=UTC))

    assert (await planner.runtime.db.run(records.load_run, planner.user.id, firing.run_id)).day == date(2026, 10, 1)
    assert "2026-10-01" in str(model.requests[0])


def form_of(**defaults):
    return {"properties": {name: {"format": "period", "default": text} for name, text in defaults.items()}}


@pytest.mark.parametrize(
    ("recorded", "words"),
    [
        ("2026-11", "last month"),
        ("2026-03", "last month"),
        ("2026-12", "this month"),
        ("2026-07-01 to 2026-09-30", "last quarter"),
        ("2026-12-21 to 2026-12-27", "last week"),
        ("2026", "this year"),
        ("2026-12-28", "yesterday"),
    ],
)
def test_a_recorded_period_follows_the_firings(recorded, words):
    assert follow_firings(form_of(period=recorded), {}, TODAY) == {"period": words}


def test_periods_keep_their_distance_and_one_that_cannot_move_is_not_kept_unasked():
    two = form_of(period="2026-10", before="2026-09")
    assert follow_firings(two, {}, TODAY) == {"period": "last month", "before": "2 months ago"}
    assert follow_firings(form_of(period="last week"), {}, TODAY) == {}
    assert follow_firings(form_of(period="2026-11"), {"period": "2024-01"}, TODAY) == {"period": "2024-01"}
    with pytest.raises(Invalid, match="2026-11-03 to 2026-11-17 at every run"):
        follow_firings(form_of(period="2026-11-03 to 2026-11-17"), {}, TODAY)


async def test_an_edit_changes_only_what_it_names_and_other_work_needs_a_new_approval(planner):
    schedule = await planner.add(approval=PAY_FIVE)

    async def edit(user=planner.user, **changes):
        return await planner.service.edit(user, schedule.id, Edit(**changes))

    moved = await edit(cron="30 9 * * 2", name="Till")
    assert (f"{moved.next_times[0]:%a %H:%M}", moved.name, moved.work) == ("Tue 09:30", "Till", schedule.work)
    assert not moved.standing_approval.has_lapsed
    await edit(paused=True)
    assert (await edit(timezone="Asia/Tokyo")).paused
    assert (await edit(work=Work(kind="prompt", target="Pay all"))).standing_approval.has_lapsed
    with pytest.raises(Invalid, match="cron:"):
        await edit(cron="often")
    with pytest.raises(NotFound):
        await edit(await planner.runtime.accounts.create("eve", "member"), name="Mine")


async def test_an_agent_cannot_carry_a_standing_approval_over_to_other_times(planner):
    schedule, agent = await planner.add(approval=PAY_FIVE), replace(planner.user, is_agent=True)

    assert (await planner.service.edit(agent, schedule.id, Edit(paused=True))).standing_approval
    assert not (await planner.service.edit(agent, schedule.id, Edit(cron="* * * * *"))).standing_approval


async def test_an_approval_given_with_the_schedule_covers_its_first_run(planner, model, till):
    model.play(PAY, "Paid.")

    assert (await planner.fire(await planner.add(approval=PAY_FIVE))).status == "done"
    assert till.payments == [{"amount": 5}]
    with pytest.raises(Invalid, match="pin at least one"):
        await planner.add(approval=PAY_FIVE.model_copy(update={"pinned": {}}))
    assert len(await planner.service.list_rows(planner.user)) == 1


async def test_a_model_words_a_standing_approval_and_only_the_owners_decision_gives_it(planner, runtime):
    arguments = {"kind": "prompt", "target": "Pay", "at": f"{NEXT_YEAR}-01-05T09:00", "only_if": "rent is due"}
    arguments["standing_approval"] = {"tool": "till__pay", "pinned": {"amount": 5}}

    assert (await use(runtime, "schedules", "create_schedule", **arguments)).status == "ok"
    (made,) = await planner.service.list_owned(planner.user)
    assert (made.standing_approval.pinned, made.condition.text, made.cron) == ({"amount": 5}, "rent is due", "")
    await use(runtime, "schedules", "change_schedule", id="Pay", cron="0 8 * * 1", only_if="")
    changed = await planner.read(made)
    assert (changed.at, changed.condition, changed.standing_approval.has_lapsed) == (None, None, False)

    await runtime.db.run(policies.change_settings, "schedules", "create_schedule", {"policy": "allow"})
    assert "Only you can give" in (await use(runtime, "schedules", "create_schedule", **arguments)).result


async def test_a_rejected_run_is_no_failure_and_deleting_withdraws_what_waits(planner, model, till):
    schedule = await planner.add()
    model.play(PAY, "It was rejected.", PAY, "It was withdrawn.", PAY)
    await planner.decide(await planner.fire(schedule), "reject")
    await planner.decide(await planner.fire(schedule), "withdraw")
    waiting = await planner.fire(schedule)

    past = [(each.status, each.error) for each in (await planner.read(schedule)).past_runs]
    assert past == [("waiting", None), ("withdrawn", None), ("rejected", None)]
    assert await planner.service.list_names_with_unseen_failures(planner.user) == []
    await planner.service.remove(planner.user, schedule.id)
    assert await planner.runtime.db.run(approvals.list_pending, planner.user, 10) == []
    assert ((await planner.report(waiting)).status, till.payments) == ("cancelled", [])
