"""These pages run workflows and routines from a form, and let a user review, save and share a routine."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from glassdesk.core.i18n import _
from glassdesk.features.routines.display import describe_plan, list_recorded_values
from glassdesk.features.routines.form_state import read_routine_state, state_of
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.plan import RoutinePlan
from glassdesk.features.routines.service import Routines
from glassdesk.web.dependencies import Service
from glassdesk.web.forms import values_from
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, read_form, user_page
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/routines", route_class=PageRoute)


@router.get("")
async def listing(
    page: UserPage, launcher: Service[Launcher], routines: Service[Routines], saved: bool = False
) -> Response:
    runnables = await launcher.list_runnables(page.user)
    by_id = {routine.id: routine for routine in await routines.list_visible(page.user)}
    done = _("Saved.") if saved else ""
    return page.show("routines.html", done=done, runnables=runnables, routines=by_id)


@router.post("/run")
async def run(page: UserPage, launcher: Service[Launcher], what: str) -> Response:
    runnable = await launcher.get_runnable(page.user, what)
    inputs = await _read_form(page, runnable.form)
    started = await launcher.start(page.user, runnable.work(inputs), caller="chat")
    return go_to(f"/thread/{started.ctx.thread_id}")


@router.get("/new")
async def review(page: UserPage, routines: Service[Routines], run: str) -> Response:
    plan = await routines.draft(page.user, run)
    recorded = list_recorded_values(plan)
    return _show_plan(page, plan, routine=None, action=f"/routines/new?run={run}", recorded=recorded, changed=[])


@router.post("/new")
async def save(page: UserPage, routines: Service[Routines], run: str) -> Response:
    plan = await routines.draft(page.user, run)
    fields = await read_form(page)
    binding_count = len(list_recorded_values(plan))
    unticked = [number for number in range(binding_count) if f"wire{number}" not in fields]
    defaults = await _read_form(page, plan.defaults_schema)
    await routines.save(page.user, fields.get("name", ""), run, fields.get("group"), defaults, fixed=unticked)
    return go_to("/routines?saved=1")


@router.get("/{routine_id}")
async def read(page: UserPage, routines: Service[Routines], routine_id: str) -> Response:
    routine = await routines.get(page.user, routine_id)
    current = await routines.with_current_tools(page.user, routine)
    pairs = zip(routine.plan.steps, current.plan.steps, strict=True)
    changed = [saved_step.version != current_step.version for saved_step, current_step in pairs]
    action = f"/routines/{routine.id}"
    state = state_of(routine)
    return _show_plan(page, routine.plan, routine=routine, action=action, recorded=None, changed=changed, state=state)


@router.post("/{routine_id}", dependencies=[unchanged(read_routine_state, user_page)])
async def change(page: UserPage, routines: Service[Routines], routine_id: str) -> Response:
    routine = await routines.get_owned(page.user, routine_id)
    fields = await read_form(page)
    if "accept" in fields:
        routine = await routines.with_current_tools(page.user, routine)
    routine = replace(routine, name=fields.get("name", ""), group=fields.get("group"))
    defaults = await _read_form(page, routine.plan.defaults_schema)
    await routines.put(page.user, routine, defaults)
    return go_to("/routines?saved=1")


@router.post("/{routine_id}/remove", dependencies=[unchanged(read_routine_state, user_page)])
async def remove(page: UserPage, routines: Service[Routines], routine_id: str) -> Response:
    await routines.remove(page.user, routine_id)
    return go_to("/routines")


async def _read_form(page: PageContext, schema: dict[str, Any]) -> dict[str, Any]:
    form = await page.request.form()
    return values_from(schema, form.multi_items())


def _show_plan(page: PageContext, plan: RoutinePlan, **values: Any) -> Response:
    return page.show("routine.html", steps=describe_plan(plan).steps, defaults=plan.defaults_schema, **values)
