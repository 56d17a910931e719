"""These pages make a schedule, and edit one."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.time_zones import list_zones
from glassdesk.core.users import User
from glassdesk.features.routines.checks import today_of
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.schedules.drafts import find_runnable
from glassdesk.features.schedules.edits import Edit
from glassdesk.features.schedules.form_state import read_schedule_state, state_of
from glassdesk.features.schedules.options import Options
from glassdesk.features.schedules.pages.form import WorkForm, choices_of, list_weekdays, read_times, suggest_patterns
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.uploads.service import Uploads
from glassdesk.runtime.assistants import Assistants
from glassdesk.store.tables.automations import ScheduleRow
from glassdesk.web.dependencies import Service, service_of
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, read_form, user_page
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/schedules", route_class=PageRoute)

FILES_OFFERED = 50


@router.get("/new")
async def form(page: UserPage, launcher: Service[Launcher], what: str = "") -> Response:
    work_form = await _form_for_new(launcher, page.user, what)
    return await _show(page, work_form, runnables=await launcher.list_runnables(page.user))


@router.post("/new")
async def create(
    page: UserPage, schedules: Service[Schedules], launcher: Service[Launcher], what: str = ""
) -> Response:
    fields = await read_form(page)
    work_form = await _form_for_new(launcher, page.user, what)
    draft = work_form.read(fields, await page.form_entries())
    cron, at = read_times(fields)
    schedule = await schedules.add(page.user, draft, cron, fields.get("timezone"), fields.get("name", ""), at=at)
    if "approve" in fields:
        return go_to(f"/schedules/{schedule.id}/approval")
    return go_to("/schedules")


@router.get("/{schedule_id}/edit")
async def edit_form(page: UserPage, schedules: Service[Schedules], schedule_id: str) -> Response:
    row = await schedules.get_row(page.user, schedule_id)
    return await _show(page, await _form_for_stored(schedules, page.user, row), state=state_of(row))


@router.post("/{schedule_id}/edit", dependencies=[unchanged(read_schedule_state, user_page)])
async def save(page: UserPage, schedules: Service[Schedules], schedule_id: str) -> Response:
    fields = await read_form(page)
    work_form = await _form_for_stored(schedules, page.user, await schedules.get_row(page.user, schedule_id))
    draft = work_form.read(fields, await page.form_entries())
    cron, at = read_times(fields)
    edit = Edit(
        name=fields.get("name"),
        work=draft.work,
        cron=cron,
        at=at,
        timezone=fields.get("timezone"),
        condition=draft.condition,
        files=None if work_form.runnable else list(draft.files),
        may_repeat=list(draft.may_repeat),
        keep_periods=draft.keep_periods,
    )
    await schedules.edit(page.user, schedule_id, edit)
    return go_to("/schedules")


async def _form_for_new(launcher: Launcher, user: User, what: str) -> WorkForm:
    runnable = await launcher.get_runnable(user, what) if what else None
    return WorkForm(runnable, None, Options(), today_of(user))


async def _form_for_stored(schedules: Schedules, user: User, row: ScheduleRow) -> WorkForm:
    stored = await schedules.descriptions.describe(user, row)
    runnable = await find_runnable(schedules.launcher, user, stored.work)
    if runnable is None and stored.work.kind != "prompt":
        raise NotFound(_("What this schedule runs is gone or switched off, so the schedule cannot be edited."))
    return WorkForm(runnable, stored, schedules.options_of(row), today_of(replace(user, timezone=row.timezone)))


async def _show(page: PageContext, work_form: WorkForm, **values: Any) -> Response:
    uploads = await service_of(page.request, Uploads).list_for(page.user)
    return page.show(
        "schedule.html",
        form=work_form,
        times=choices_of(work_form.stored),
        patterns=suggest_patterns(upload.given_name for upload in uploads[:FILES_OFFERED]),
        assistants=service_of(page.request, Assistants).all.values(),
        default_assistant=DEFAULT_ASSISTANT,
        zones=list_zones(),
        weekdays=list_weekdays(),
        **values,
    )
