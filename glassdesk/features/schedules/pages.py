"""These pages make a schedule, and list a user's schedules with their next times, past runs and standing approvals."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.time_zones import list_zones
from glassdesk.features.routines.launcher import Launcher, Work
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.form_state import read_schedule_state, state_of
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.standing_approval import names_recipients
from glassdesk.runtime.assistants import Assistants
from glassdesk.runtime.sessions import MESSAGE_LIMIT
from glassdesk.web.dependencies import Service
from glassdesk.web.forms import values_from
from glassdesk.web.page import PageRoute, UserPage, go_to, read_form, user_page
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/schedules", route_class=PageRoute)


@router.get("")
async def listing(page: UserPage, schedules: Service[Schedules], settings: Service[Settings]) -> Response:
    # The states are read first, so that a form is never taken for newer than what the page shows.
    states = {row.id: state_of(row) for row in await schedules.list_rows(page.user)}
    shown = [schedule for schedule in await schedules.list_owned(page.user) if schedule.id in states]
    asked = {schedule.id: await schedules.list_asked_calls(schedule.id) for schedule in shown}
    await schedules.mark_failures_seen(page.user)
    return page.show(
        "schedules.html",
        schedules=shown,
        states_seen=states,
        asked=asked,
        names_recipients=names_recipients,
        describe_cron=_describe_cron,
        lacks_address=bool(settings.smtp_url) and not page.user.email,
    )


@router.get("/new")
async def form(
    page: UserPage, launcher: Service[Launcher], assistants: Service[Assistants], what: str = ""
) -> Response:
    chosen = await launcher.get_runnable(page.user, what) if what else None
    return page.show(
        "schedule.html",
        chosen=chosen,
        runnables=await launcher.list_runnables(page.user),
        assistants=assistants.all.values(),
        zones=list_zones(),
        weekdays=_list_weekdays(),
    )


@router.post("/new")
async def create(
    page: UserPage, schedules: Service[Schedules], launcher: Service[Launcher], what: str = ""
) -> Response:
    fields = await read_form(page)
    prompt = fields.get("prompt", "")
    if what:
        runnable = await launcher.get_runnable(page.user, what)
        entries = (await page.request.form()).multi_items()
        work = runnable.work(values_from(runnable.form, entries))
    elif prompt and len(prompt) < MESSAGE_LIMIT:
        work = Work(kind="prompt", target=prompt, assistant=fields.get("assistant"))
    else:
        raise Invalid(_("Write a message of under 100,000 characters."))
    await schedules.add(page.user, work, _cron_of(fields), fields.get("timezone"), fields.get("name", ""))
    return go_to("/schedules")


@router.post("/{schedule_id}", dependencies=[unchanged(read_schedule_state, user_page)])
async def change(
    page: UserPage,
    schedules: Service[Schedules],
    dispatcher: Service[ScheduleDispatcher],
    schedule_id: str,
    do: Annotated[Literal["run", "pause", "resume", "revoke", "remove"], Form()],
) -> Response:
    match do:
        case "run":
            run = await dispatcher.run_now(page.user, schedule_id)
            return go_to(f"/thread/{run.id}")
        case "revoke":
            await schedules.revoke(page.user, schedule_id)
        case "remove":
            await schedules.remove(page.user, schedule_id)
        case "pause" | "resume":
            await schedules.set_paused(page.user, schedule_id, paused=do == "pause")
    return go_to("/schedules")


@router.post("/{schedule_id}/allow/{step_id}", dependencies=[unchanged(read_schedule_state, user_page)])
async def allow(page: UserPage, schedules: Service[Schedules], schedule_id: str, step_id: str) -> Response:
    fields = await read_form(page)
    step = await schedules.get_asked_call(page.user, schedule_id, step_id)
    varying = [name for index, name in enumerate(step.arguments) if f"vary{index}" in fields]
    await schedules.allow_like(page.user, schedule_id, step, varying)
    return go_to("/schedules")


def _cron_of(fields: dict[str, str]) -> str:
    """Makes a cron expression of the form's choices, unless the user has written one."""
    days = {
        "day": "* * *",
        "workday": "* * 1-5",
        "week": f"* * {fields.get('weekday')}",
        "month": f"{fields.get('day')} * *",
    }
    repeat = fields.get("repeat", "")
    if repeat not in days:
        return fields.get("cron", "")
    time = re.fullmatch(r"0?(\d+):0?(\d+)", fields.get("time", ""))
    if not time:
        raise Invalid(_("Give a time, such as 08:00."))
    hour, minute = time.groups()
    return f"{minute} {hour} {days[repeat]}"


def _describe_cron(cron: str) -> str:
    """Puts a cron expression into words, if the form's choices could have made it."""
    known = {"* * *": _("Every day"), "* * 1-5": _("Monday to Friday"), "L * *": _("On each month's last day")}
    known |= {f"* * {number}": _("Every %(day)s", day=name) for number, name in _list_weekdays()}
    known |= {f"{day} * *": _("On day %(n)d of each month", n=day) for day in range(1, 29)}
    minute, hour, days = cron.split(" ", 2)
    if days in known and (minute + hour).isdecimal():
        return f"{known[days]}, {hour:0>2}:{minute:0>2}"
    return cron


def _list_weekdays() -> list[tuple[int, str]]:
    """Lists each day with its number in cron, where Sunday is 0."""
    names = [_("Monday"), _("Tuesday"), _("Wednesday"), _("Thursday"), _("Friday"), _("Saturday"), _("Sunday")]
    return [(number % 7, name) for number, name in enumerate(names, 1)]
