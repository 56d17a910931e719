"""The page of a user's schedules, with their next times, past runs and standing approvals."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from sqlmodel import Session

from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.time_zones import zones
from glassdesk.features.routines.launcher import Launcher, Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.standing_approval import names_recipients
from glassdesk.runtime.sessions import MESSAGE_LIMIT
from glassdesk.store.tables.automations import ScheduleRow
from glassdesk.web.forms import values_from
from glassdesk.web.page import PageRoute, UserPage, filled_in, go_to, user_page
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/schedules", route_class=PageRoute)


def _state_of(row: ScheduleRow) -> object:
    """Gives what the page's forms change. The next time is left out, since each firing moves it."""
    return [row.due_at is None, row.sealed_leave]


def _stored(session: Session, sent: Sent) -> object:
    return _state_of(queries.owned(session, sent.user.id, sent["schedule_id"]))


@router.get("")
async def listing(visit: UserPage) -> Response:
    runtime, user = visit.runtime, visit.user
    states = {row.id: _state_of(row) for row in await runtime.db.run(queries.listing, user.id)}
    found = [each for each in await runtime.service(Schedules).all(user) if each.id in states]
    asked = {each.id: await runtime.db.run(queries.last_asked, each.id) for each in found}
    if await runtime.db.run(queries.mark_seen, user.id):
        runtime.changes.notify()
    lacks_address = bool(runtime.settings.smtp_url) and not user.email
    values = {
        "asked": asked,
        "names_recipients": names_recipients,
        "in_words": _in_words,
        "lacks_address": lacks_address,
    }
    return visit.show("schedules.html", None, "", schedules=found, states_seen=states, **values)


@router.get("/new")
async def form(visit: UserPage, what: str = "") -> Response:
    starter, assistants = visit.runtime.service(Launcher), visit.runtime.assistants.all.values()
    chosen, runnables = await starter.runnable(visit.user, what) if what else None, await starter.runnables(visit.user)
    values = {"assistants": assistants, "zones": zones(), "weekdays": _weekdays()}
    return visit.show("schedule.html", None, "", chosen=chosen, runnables=runnables, **values)


@router.post("/new")
async def create(visit: UserPage, what: str = "") -> Response:
    given = await filled_in(visit)
    if what:
        runnable = await visit.runtime.service(Launcher).runnable(visit.user, what)
        work = runnable.work(values_from(runnable.form, (await visit.request.form()).multi_items()))
    elif 0 < len(given.get("prompt", "")) < MESSAGE_LIMIT:
        work = Work(kind="prompt", target=given["prompt"], assistant=given.get("assistant"))
    else:
        raise Invalid(_("Write a message of under 100,000 characters."))
    await visit.runtime.service(Schedules).add(
        visit.user, work, _cron_of(given), given.get("timezone"), given.get("name", "")
    )
    return go_to("/schedules")


@router.post("/{schedule_id}", dependencies=[unchanged(_stored, user_page)])
async def change(
    visit: UserPage, schedule_id: str, do: Annotated[Literal["run", "pause", "resume", "revoke", "remove"], Form()]
) -> Response:
    runtime, user = visit.runtime, visit.user
    match do:
        case "run":
            return go_to(f"/thread/{(await runtime.service(ScheduleDispatcher).run_now(user, schedule_id)).id}")
        case "revoke":
            await runtime.service(Schedules).revoke(user, schedule_id)
        case "remove":
            await runtime.db.run(queries.remove, user.id, schedule_id)
        case _:
            await runtime.service(Schedules).pause(user, schedule_id, do == "pause")
    return go_to("/schedules")


@router.post("/{schedule_id}/allow/{step_id}", dependencies=[unchanged(_stored, user_page)])
async def allow(visit: UserPage, schedule_id: str, step_id: str) -> Response:
    db, given = visit.runtime.db, await filled_in(visit)
    await db.run(queries.owned, visit.user.id, schedule_id)
    if not (step := next((each for each in await db.run(queries.last_asked, schedule_id) if each.id == step_id), None)):
        raise NotFound(_("This schedule has run again meanwhile: reload the page."))
    arguments = db.vault.open(step.sealed_arguments)
    varying = [name for place, name in enumerate(step.arguments) if f"vary{place}" in given]
    pinned = {name: value for name, value in arguments.items() if name not in varying}
    await visit.runtime.service(Schedules).allow(visit.user, schedule_id, step.server, step.tool, pinned, varying)
    return go_to("/schedules")


def _cron_of(given: dict[str, str]) -> str:
    days = {
        "day": "* * *",
        "workday": "* * 1-5",
        "week": f"* * {given.get('weekday')}",
        "month": f"{given.get('day')} * *",
    }
    if (repeat := given.get("repeat")) not in days:
        return given.get("cron", "")
    if not (time := re.fullmatch(r"0?(\d+):0?(\d+)", given.get("time", ""))):
        raise Invalid(_("Give a time, such as 08:00."))
    return f"{time[2]} {time[1]} {days[repeat or '']}"


def _in_words(cron: str) -> str:
    known = {"* * *": _("Every day"), "* * 1-5": _("Monday to Friday"), "L * *": _("On each month's last day")}
    known |= {f"* * {number}": _("Every %(day)s", day=name) for number, name in _weekdays()}
    known |= {f"{day} * *": _("On day %(n)d of each month", n=day) for day in range(1, 29)}
    minute, hour, days = cron.split(" ", 2)
    return f"{known[days]}, {hour:0>2}:{minute:0>2}" if days in known and (minute + hour).isdecimal() else cron


def _weekdays() -> list[tuple[int, str]]:
    names = [_("Monday"), _("Tuesday"), _("Wednesday"), _("Thursday"), _("Friday"), _("Saturday"), _("Sunday")]
    return [(number % 7, name) for number, name in enumerate(names, 1)]
