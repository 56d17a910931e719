"""This page lists a user's schedules with their next times, past runs and standing approvals."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from glassdesk.core.settings import Settings
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.edits import Edit
from glassdesk.features.schedules.form_state import read_schedule_state, state_of
from glassdesk.features.schedules.pages.form import describe_times
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.standing_approval import names_recipients
from glassdesk.web.dependencies import Service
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
        describe_times=describe_times,
        lacks_address=bool(settings.smtp_url) and not page.user.email,
    )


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
            await schedules.edit(page.user, schedule_id, Edit(paused=do == "pause"))
    return go_to("/schedules")


@router.post("/{schedule_id}/allow/{step_id}", dependencies=[unchanged(read_schedule_state, user_page)])
async def allow(page: UserPage, schedules: Service[Schedules], schedule_id: str, step_id: str) -> Response:
    fields = await read_form(page)
    step = await schedules.get_asked_call(page.user, schedule_id, step_id)
    varying = [name for index, name in enumerate(step.arguments) if f"vary{index}" in fields]
    await schedules.allow_like(page.user, schedule_id, step, varying)
    return go_to("/schedules")
