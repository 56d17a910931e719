"""A routine never replays what the model made of results that have changed since."""

import json
from dataclasses import replace
from datetime import date, timedelta

import pytest

from glassdesk.core.tools import Tool
from glassdesk.features.routines import queries as routines_queries
from glassdesk.features.routines.launcher import Launcher, Work
from glassdesk.features.routines.service import Routines
from glassdesk.store.records import RunRecord
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

READ = Call("till__balance")
OWED = [{"name": "Ann Lee", "amount": 100}, {"name": "Bob Ray", "amount": 95}]
MORE_OWED = [*OWED, {"name": "Cy Tan", "amount": 5000}]
ORDERS = [{"id": "ORD-2", "placed": "2026-11-20"}, {"id": "ORD-1", "placed": "2026-11-02"}]
NEW_ORDERS = [{"id": "ORD-3", "placed": "2026-12-05"}, *ORDERS]


def pay(**arguments):
    return Call("till__pay", **arguments)


def regions(north, south):
    return [{"region": "North", "total": north}, {"region": "South", "total": south}]


def as_texts(results):
    return [each if isinstance(each, str) else json.dumps(each) for each in results]


class Job:
    """Records a job whose writes are allowed, so that only the routine itself can hold one back."""

    def __init__(self, runtime, admin, till, model, saved):
        self.runtime, self.admin, self.till, self.model, self.saved = runtime, admin, till, model, saved
        self.thread_id = None

    async def say(self, message, results, *calls):
        self.till.replies = as_texts(results)
        self.model.play(*calls, "Done.")
        self.run = await self.runtime.sessions.start(self.admin, message, caller="api", thread_id=self.thread_id)
        await self.run.settled()
        self.thread_id = self.run.ctx.thread_id

    async def record(self, message, results, *calls, fixed=()):
        await self.say(message, results, *calls)
        routine = await self.runtime.service(Routines).save(self.admin, "Mine", self.run.id, None, {}, fixed)
        if self.saved == "without a basis":
            await self.drop_basis(routine)
        return routine

    async def drop_basis(self, routine):
        plan = routine.plan.model_copy(deep=True)
        for step in plan.steps:
            step.basis = None
        assert plan.digest == routine.plan.digest
        await self.runtime.db.run(routines_queries.put, self.admin, replace(routine, plan=plan))

    async def play(self, *results, **inputs):
        """Gives what was written, or else why nothing was."""
        self.till.replies, self.till.payments = as_texts(results), []
        run = await self.runtime.service(Launcher).start(
            self.admin, Work(kind="routine", target="Mine", inputs=inputs), caller="api"
        )
        await run.settled()
        report = await self.runtime.sessions.report(self.admin, run.id)
        if report.status == "done":
            return self.till.payments
        assert (report.status, self.till.payments) == ("failed", [])
        assert "reports" not in [step.server for step in report.steps]
        return report.error


@pytest.fixture
async def job(runtime, admin, till, model, request):
    tools = [Tool("till", "pay", "", {}, "write"), Tool("till", "balance", "", {}, "read")]
    till.versions = lambda: tools
    await till.set("pay", policy="allow")
    return Job(runtime, admin, till, model, getattr(request, "param", "whole"))


both_ways = pytest.mark.parametrize("job", ["whole", "without a basis"], indirect=True)
STRONGEST = "North was strongest with $33,694.23."
ALL_WELL = "We are owed $195. Nothing is overdue."
UNPAID = [{"id": "INV-1", "paid": False}, {"id": "INV-2", "paid": False}]
STALE = {
    "a sum": (OWED, [pay(body="We are owed $195.")], MORE_OWED),
    "a sum as an argument": (OWED, [pay(amount=195)], MORE_OWED),
    "a count in words": (OWED, [pay(body="Two people owe us.")], MORE_OWED),
    "a rounded figure": ({"total": 33694.23}, [pay(body="About $33.7k.")], {"total": 800}),
    "a figure from a plain text": ("Total: 195 USD", [pay(body="It is $195.")], "Total: 5195 USD"),
    "a table in a file": (OWED, [pay(content="Ann Lee;100\nBob Ray;95")], MORE_OWED),
    "a quoted table": (OWED, [pay(body="Ann Lee: 100\nBob Ray: 95")], MORE_OWED),
    "an only row": (OWED[:1], [pay(body="Only Ann Lee owes.")], OWED),
    "a winner": (regions(33694.23, 900), [pay(body=STRONGEST)], regions(800, 900)),
    "a winner in a report": (
        regions(33694.23, 900),
        [Call("reports__make_report", title="Sales", markdown=STRONGEST)],
        regions(800, 900),
    ),
    "a winner in small letters": (regions(950, 900), [pay(body="The north won.")], regions(800, 900)),
    "a figure with a twin": ({"max": 195, "sum": 195}, [pay(body="In all 195.")], {"max": 195, "sum": 390}),
    "a comparison": ({"now": 950, "then": 900}, [pay(body="Up from 900 to 950.")], {"now": 800, "then": 950}),
    "a gain": ({"change": 12.5}, [pay(body="Up by 12.5%.")], {"change": -3}),
    "a month": ({"total": 950}, [pay(body="In March we sold 950.")], {"total": 800}),
    "a verdict": ({"stock": 3}, [pay(body="We are running low.")], {"stock": 300}),
    "the latest order": (ORDERS, [pay(id="ORD-2")], NEW_ORDERS),
    "an id from a listing": ("id ORD-2\nid ORD-1", [pay(id="ORD-2")], "id ORD-3\nid ORD-2"),
    "each item of a list": (ORDERS, [pay(id="ORD-2"), pay(id="ORD-1")], NEW_ORDERS),
    "retyped code": (OWED, [Call("sandbox__run_python", code="100 + 95"), pay(amount=195)], MORE_OWED),
    "a sum that was also a cell": (
        [{"name": "Ann Lee", "amount": 195}, {"name": "Bob Ray", "amount": 0}],
        [pay(body="We are owed $195 in total.")],
        [{"name": "Ann Lee", "amount": 5000}, {"name": "Bob Ray", "amount": 195}],
    ),
    "the sum of an only row": ([{"amount": 195}], [pay(total=195)], [{"amount": 195}] * 2),
    "a count in another language": (
        {"total": 195, "items": OWED},
        [pay(body="Zwei Kunden schulden uns 195 €.")],
        {"total": 5195, "items": MORE_OWED},
    ),
    "an empty list": ({"total": 195, "overdue": []}, [pay(body=ALL_WELL)], {"total": 5195, "overdue": OWED}),
    "a yes": ({"total": 195, "paid": True}, [pay(body=ALL_WELL)], {"total": 195, "paid": False}),
    "a yes in the quoted row": ([{"total": 195, "paid": True}], [pay(body=ALL_WELL)], [{"total": 195, "paid": False}]),
    "a yes in each item": (
        {"total": 195, "items": [{"paid": True}]},
        [pay(body=ALL_WELL)],
        {"total": 195, "items": [{"paid": True}, {"paid": False}]},
    ),
    "a currency": ({"total": 195, "currency": "USD"}, [pay(body=ALL_WELL)], {"total": 30000, "currency": "JPY"}),
    "a status": ({"total": 195, "status": "ok"}, [pay(body=ALL_WELL)], {"total": 195, "status": "late"}),
    "an empty field": ({"total": 195, "late_since": None}, [pay(body=ALL_WELL)], {"total": 195, "late_since": 2024}),
    "a list that was all unpaid": (UNPAID, [pay(ids=["INV-1", "INV-2"])], [UNPAID[0] | {"paid": True}, UNPAID[1]]),
    "an only item that was unpaid": (UNPAID[:1], [pay(id="INV-1")], [{"id": "INV-9", "paid": True}]),
    "a one that may be a count": ({"total": 195, "items": OWED}, [pay(body="One of them is late.")], {"total": 9}),
    "a comparison below a list": (
        {"new": 42, "closed": 37},
        [pay(body="New: 42\nClosed: 37\nSo we are falling behind.")],
        {"new": 30, "closed": 37},
    ),
    "a later write": (OWED, [pay(to="latest"), pay(body="We are owed $195.")], MORE_OWED),
}


@pytest.mark.parametrize("case", STALE)
async def test_what_the_model_made_of_a_result_is_replayed_only_while_that_is_the_same(job, case):
    then, calls, now = STALE[case]
    await job.record("Deal with the latest", [then], READ, *calls)
    recorded = job.till.payments

    assert await job.play(then) == recorded
    assert "The result of Till · Balance has changed since, so the rest was not run." in await job.play(now)


@both_ways
async def test_the_stop_names_the_figure_and_says_what_to_do(job):
    await job.record("Tell the boss", [OWED], READ, pay(body="We are owed $195."))

    assert await job.play(OWED[::-1]) == [{"body": "We are owed $195."}]
    assert await job.play(MORE_OWED) == (
        'Till · Pay holds "195", which the model chose or worked out. '
        "The result of Till · Balance has changed since, so the rest was not run. "
        "Do the job in a chat. To save it again, type each constant in your message, name the record, "
        "or have a query give each figure."
    )


@both_ways
@pytest.mark.parametrize("count", ["2", "Two"])
async def test_a_number_that_was_typed_in_another_sense_vouches_for_no_count(job, count):
    then, body = {"total": 195, "items": OWED}, f"{count} customers owe us $195."
    await job.record("Tell the boss by 2 pm how many owe us", [then], READ, pay(body=body))

    assert await job.play(then) == [{"body": body}]
    assert 'holds "2"' in await job.play({"total": 5195, "items": MORE_OWED})


@both_ways
async def test_a_text_goes_on_while_only_figures_names_and_dates_change(job):
    body = "We are owed ${}. Call me by 2 pm."
    then = {"total": 195, "items": OWED, "currency": "USD", "on": "2026-11-02", "clerk": "Ann", "is_final": True}
    await job.record("Tell the boss the total, and to call by 2 pm", [then], READ, pay(body=body.format(195)))
    now = then | {"total": 5195, "items": MORE_OWED, "on": "2026-12-02", "clerk": "Bob"}

    assert await job.play(now) == [{"body": body.format("5,195")}]


GOING_ON = {
    "a plain list of figures": (
        {"new": 42, "closed": 37},
        pay(body="Hi Kim,\nNew tickets: 42\nClosed tickets: 37"),
        {"new": 30, "closed": 35},
        {"body": "Hi Kim,\nNew tickets: 30\nClosed tickets: 35"},
    ),
    "a pronoun": (
        {"rows": [{"total": 195}]},
        pay(body="We are owed $195. One more thing: thanks."),
        {"rows": [{"total": 300}]},
        {"body": "We are owed $300. One more thing: thanks."},
    ),
    "the length that the read asked for": (
        {"total": 195},
        pay(body="The top 5 owe $195."),
        {"total": 300},
        {"body": "The top 5 owe $300."},
    ),
    "a longer list in the same state": (
        UNPAID,
        pay(ids=["INV-1", "INV-2"]),
        [*UNPAID, {"id": "INV-3", "paid": False}],
        {"ids": ["INV-1", "INV-2", "INV-3"]},
    ),
}


@pytest.mark.parametrize("case", GOING_ON)
async def test_what_is_still_right_goes_on_with_new_results(job, case):
    then, call, now, sent = GOING_ON[case]
    await job.record("Do the usual", [then], Call("till__balance", limit=5), call)

    assert await job.play(now) == [sent]


@both_ways
async def test_a_typed_write_that_takes_nothing_from_its_read_holds_while_that_is_the_same(job):
    await job.record("Order 20 of A001 once the stock is under 5", [{"stock": 3}], READ, pay(sku="A001", n=20))

    assert await job.play({"stock": 3}) == [{"sku": "A001", "n": 20}]
    assert "which may have been its condition" in await job.play({"stock": 300})


async def test_a_number_gains_no_comma_in_a_language_that_may_read_it_as_a_decimal(job):
    await job.record("Sag es dem Chef", [{"total": 195}], READ, pay(body="Offen sind 195 €."))

    assert await job.play({"total": 5195}) == [{"body": "Offen sind 5195 €."}]


async def test_words_on_one_record_are_not_said_of_another_that_differs(job):
    calls = Call("till__balance", id="INV-1234"), pay(body="Invoice INV-1234 is paid.")
    await job.record("Tell the boss about INV-1234", [{"paid": True, "via": "card"}], *calls)

    assert await job.play({"paid": True, "via": "cash"}, id="INV-7") == [{"body": "Invoice INV-7 is paid."}]
    assert "holds words of the model, which may no longer be true" in await job.play({"paid": False}, id="INV-7")


@both_ways
async def test_a_write_that_was_asked_for_with_an_if_is_made_only_on_the_same_result(job):
    low = {"id": "SKU-1", "stock": 3}
    await job.record("If the stock is low, order more", [low], READ, pay(id="SKU-1"))

    assert await job.play(low) == [{"id": "SKU-1"}]
    assert 'was asked for with an "if"' in await job.play(low | {"stock": 300})


async def test_an_if_in_dictated_words_is_no_condition(job):
    call = pay(total=195, body="Call me if it is wrong.")
    await job.record('Send the total with "Call me if it is wrong"', [{"total": 195}], READ, call)

    assert await job.play({"total": 300}) == [{"total": 300, "body": "Call me if it is wrong."}]


@both_ways
async def test_wired_and_typed_figures_go_on(job):
    body = "1. North: {}\n2. South: {}\nWe meet at 10:30 in room 12."
    await job.record(
        "Send the totals, and say 10:30 in room 12", [regions(950, 900)], READ, pay(body=body.format(950, 900))
    )

    assert await job.play(regions(700, 600)) == [{"body": body.format(700, 600)}]


@both_ways
async def test_a_value_whose_wire_the_owner_has_cut_is_their_constant(job):
    await job.record("Cancel the latest order", [ORDERS], READ, pay(id="ORD-2"), fixed=[0])

    assert await job.play(NEW_ORDERS) == [{"id": "ORD-2"}]


async def test_a_record_that_was_named_in_part_holds_while_no_other_has_that_name(job):
    bob = {"id": "ORD-2", "customer": "Bob Ray"}
    await job.record("Cancel the latest order of Bob", [[bob]], READ, pay(id="ORD-2"))

    assert await job.play([{"id": "ORD-3", "customer": "Ann Lee"}, bob]) == [{"id": "ORD-2"}]
    assert "has changed since" in await job.play([bob | {"id": "ORD-3"}, bob])


async def test_a_figure_that_was_worked_out_from_an_input_holds_for_that_value(job):
    await job.record("Pay 3 hours at 50", [], pay(hours=3, amount=150))

    assert await job.play() == [{"hours": 3, "amount": 150}]
    assert "That was for another Hours, so nothing was run." in await job.play(hours=4)


async def test_words_of_the_model_go_on_with_another_input(job):
    calls = Call("till__balance", id="ORD-1"), pay(subject="Damaged: ORD-1", body="Please look into it.")
    await job.record("Report ORD-1 as damaged", [{"weight": 3}], *calls)

    assert await job.play({"weight": 4}, id="ORD-7") == [{"subject": "Damaged: ORD-7", "body": "Please look into it."}]


@pytest.mark.parametrize(
    ("then", "now", "outcome"),
    [({"total": 195}, {"total": 5195}, "5,195"), (OWED, MORE_OWED, "has changed since")],
)
async def test_a_figure_from_an_earlier_turn_brings_its_read_along(job, then, now, outcome):
    await job.say("What are we owed?", [then], READ)
    await job.record("Tell the boss", [], pay(body="We are owed $195."))

    assert outcome in str(await job.play(now))


async def test_a_routine_that_was_saved_without_the_read_of_its_figure_stops(job):
    await job.say("What are we owed?", [OWED], READ)
    routine = await job.record("Tell the boss", [], pay(body="We are owed $195."))
    del routine.plan.steps[0]
    await job.drop_basis(routine)

    assert "a result that is no part of this routine" in await job.play()


@pytest.mark.parametrize(
    ("then", "call", "outcome"),
    [
        (OWED, pay(body="We are owed $195."), "was deleted with its chat"),
        (ORDERS, pay(id="ORD-2"), "was deleted with its chat"),
        ([{"total": 195}], pay(body="We are owed $195."), "[{'body': 'We are owed $195.'}]"),
    ],
)
async def test_with_neither_basis_nor_chat_only_what_is_wired_goes_on(job, then, call, outcome):
    await job.drop_basis(await job.record("Deal with it", [then], READ, call))
    await job.runtime.sessions.delete_thread(job.admin, job.thread_id)

    assert outcome in str(await job.play(then))


async def test_a_record_that_an_earlier_write_made_is_not_written_to_again(job):
    await job.say("Open a ticket", [{"id": "T-501"}], pay(to="ticket"))
    await job.record("Close it", [], pay(id="T-501"))

    assert "a result that is no part of this routine" in await job.play()


async def test_a_month_in_a_text_holds_for_its_period_alone(job):
    await job.record("Send sales for May 2024", [], pay(month="2024-05", subject="Sales in May"))

    assert len(await job.play()) == 1
    assert "That was for another Month" in await job.play(month="2024-06")


async def test_a_query_with_only_a_start_takes_no_period_that_has_ended(job, monkeypatch):
    monkeypatch.setattr(RunRecord, "day", date(2024, 5, 20))
    await job.record("Show this month", [], Call("till__balance", since="2024-05-01"))
    monkeypatch.setattr(RunRecord, "day", date(2024, 6, 20))

    assert await job.play() == []
    assert "takes only the start of Since" in await job.play(since="last month")


async def test_a_date_that_the_model_counted_from_the_day_holds_on_that_day_alone(job, monkeypatch):
    monkeypatch.setattr(RunRecord, "day", day := date(2024, 5, 20))
    await job.record("Make it due after the holidays", [], pay(due="2024-06-13"))
    assert await job.play() == [{"due": "2024-06-13"}]

    monkeypatch.setattr(RunRecord, "day", day + timedelta(30))
    assert "holds the date 2024-06-13, which the model counted from the day of the chat" in await job.play()


@both_ways
async def test_a_last_page_that_says_there_is_more_stops_it(job):
    first, last = {"owner": "Ann", "items": [7, 8], "has_more": True}, {"items": [9], "has_more": False}
    pages = [Call("till__balance", page=number) for number in (1, 2)]
    await job.record("Read them all, and tell the owner", [first, last], *pages, pay(to="Ann"))

    assert await job.play(first, last | {"items": [9, 10]}) == [{"to": "Ann"}]
    assert (await job.play(first, first)).startswith("Till · Balance has more to give than the pages that this routine")


async def test_a_first_page_that_always_had_more_goes_on(job):
    page = {"items": [7, 8], "has_more": True}
    await job.record("Show the newest", [page], READ)

    assert await job.play(page) == []
