"""These pages run workflows and routines from a form, and let a user review, save, edit and share a routine."""

import asyncio
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from glassdesk.core.context import mode_of
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.routines.files.matching import list_choice_keys
from glassdesk.features.routines.form_state import read_routine_state, state_of
from glassdesk.features.routines.inputs import schema_of
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.plan import RoutinePlan
from glassdesk.features.routines.review.changes import Review
from glassdesk.features.routines.review.form import lay_out, read_review
from glassdesk.features.routines.run_form import lay_out_run, read_run
from glassdesk.features.routines.service import Routines
from glassdesk.features.uploads.service import Uploads
from glassdesk.web.dependencies import Service
from glassdesk.web.forms import values_from
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, read_form, user_page
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/routines", route_class=PageRoute)


@router.get("")
async def listing(
    page: UserPage,
    launcher: Service[Launcher],
    routines: Service[Routines],
    uploads: Service[Uploads],
    saved: bool = False,
) -> Response:
    runnables = await launcher.list_runnables(page.user)
    by_id = {routine.id: routine for routine in await routines.list_visible(page.user)}
    files = await uploads.list_for(page.user)
    forms = {id: lay_out_run(routine.plan, files) for id, routine in by_id.items()}
    done = _("Saved.") if saved else ""
    return page.show("routines.html", done=done, runnables=runnables, routines=by_id, forms=forms)


@router.post("/run")
async def run(
    page: UserPage, launcher: Service[Launcher], routines: Service[Routines], uploads: Service[Uploads], what: str
) -> Response:
    runnable = await launcher.get_runnable(page.user, what)
    form = await page.request.form()
    if runnable.kind == "workflow":
        inputs = values_from(runnable.form, form.multi_items())
    else:
        routine = await routines.get(page.user, runnable.id)
        inputs = await read_run(routine.plan, form, page.user, uploads)
        gaps = await routines.list_gaps(page.user, routine, inputs)
        if gaps:
            error = Invalid(" ".join(gap.message for gap in gaps))
            keys = list_choice_keys(routine.plan) - {gap.key for gap in gaps}
            settled = {key: value for key, value in inputs.items() if key in keys}
            return page.show("routine_gaps.html", error, routine=routine, gaps=gaps, settled=settled)
    mode = mode_of(rehearses="rehearse" in form, steps=False)
    started = await launcher.start(page.user, runnable.work(inputs), caller="chat", mode=mode)
    return go_to(f"/thread/{started.ctx.thread_id}")


@router.get("/new")
async def review(page: UserPage, routines: Service[Routines], run: str) -> Response:
    plan = await routines.draft(page.user, run)
    return await _show_plan(page, plan, routine=None, action=f"/routines/new?run={run}", changed=[])


@router.post("/new")
async def save(page: UserPage, routines: Service[Routines], run: str) -> Response:
    plan = await routines.draft(page.user, run)
    fields = await read_form(page)
    await routines.add(page.user, fields.get("name", ""), fields.get("group"), plan, await _read_review(page, plan))
    return go_to("/routines?saved=1")


@router.get("/{routine_id}")
async def read(
    page: UserPage, routines: Service[Routines], uploads: Service[Uploads], routine_id: str, saved: bool = False
) -> Response:
    routine = await routines.get(page.user, routine_id)
    current = await routines.with_current_tools(page.user, routine)
    pairs = zip(routine.plan.steps, current.plan.steps, strict=True)
    return await _show_plan(
        page,
        routine.plan,
        done=_("Saved.") if saved else "",
        routine=routine,
        action=f"/routines/{routine.id}",
        changed=[saved_step.version != current_step.version for saved_step, current_step in pairs],
        state=state_of(routine),
        run_form=lay_out_run(routine.plan, await uploads.list_for(page.user)),
    )


@router.post("/{routine_id}", dependencies=[unchanged(read_routine_state, user_page)])
async def change(page: UserPage, routines: Service[Routines], routine_id: str) -> Response:
    routine = await routines.get_owned(page.user, routine_id)
    fields = await read_form(page)
    if "accept" in fields:
        routine = await routines.with_current_tools(page.user, routine)
    routine = replace(routine, name=fields.get("name", ""), group=fields.get("group"))
    await routines.put(page.user, routine, await _read_review(page, routine.plan))
    return go_to(f"/routines/{routine.id}?saved=1")


@router.post("/{routine_id}/remove", dependencies=[unchanged(read_routine_state, user_page)])
async def remove(page: UserPage, routines: Service[Routines], routine_id: str) -> Response:
    await routines.remove(page.user, routine_id)
    return go_to("/routines")


def _schema_of_usual_values(plan: RoutinePlan) -> dict[str, Any]:
    return schema_of([each for each in plan.inputs if not each.is_required])


async def _read_review(page: PageContext, plan: RoutinePlan) -> Review:
    defaults = values_from(_schema_of_usual_values(plan), await page.form_entries())
    return await asyncio.to_thread(read_review, plan, await read_form(page), defaults)


async def _show_plan(page: PageContext, plan: RoutinePlan, **values: Any) -> Response:
    cards = await asyncio.to_thread(lay_out, plan)
    return page.show("routine.html", plan=plan, cards=cards, defaults=_schema_of_usual_values(plan), **values)
