"""Running workflows and routines from a form, and reviewing, saving and sharing a routine."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response
from sqlmodel import Session

from glassdesk.core.i18n import _
from glassdesk.features.routines import queries
from glassdesk.features.routines.display import recorded_values, shown
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.plan import RoutinePlan
from glassdesk.features.routines.queries import Routine
from glassdesk.features.routines.service import Routines
from glassdesk.web.forms import values_from
from glassdesk.web.page import PageContext, PageRoute, UserPage, filled_in, go_to, user_page
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/routines", route_class=PageRoute)


def _state_of(routine: Routine) -> object:
    return [routine.name, routine.group, routine.recipe.digest]


def _stored(session: Session, sent: Sent) -> object:
    return _state_of(queries.owned(session, sent.user, sent["routine_id"]))


@router.get("")
async def listing(visit: UserPage, saved: bool = False) -> Response:
    runnables = await visit.runtime.service(Launcher).runnables(visit.user)
    known = {each.id: each for each in await visit.runtime.db.run(queries.listing, visit.user)}
    return visit.show("routines.html", None, _("Saved.") if saved else "", runnables=runnables, routines=known)


@router.post("/run")
async def run(visit: UserPage, what: str) -> Response:
    runnable = await visit.runtime.service(Launcher).runnable(visit.user, what)
    inputs = values_from(runnable.form, (await visit.request.form()).multi_items())
    started = await visit.runtime.service(Launcher).start(visit.user, runnable.work(inputs), caller="chat")
    return go_to(f"/thread/{started.ctx.thread_id}")


@router.get("/new")
async def review(visit: UserPage, run: str) -> Response:
    recipe = await visit.runtime.service(Routines).draft(visit.user, run)
    return _show(visit, recipe, routine=None, action=f"/routines/new?run={run}", recorded=recorded_values(recipe))


@router.post("/new")
async def save(visit: UserPage, run: str) -> Response:
    recipe, given = await visit.runtime.service(Routines).draft(visit.user, run), await filled_in(visit)
    fixed = [number for number in range(len(recorded_values(recipe))) if f"wire{number}" not in given]
    defaults = await _defaults(visit, recipe)
    await visit.runtime.service(Routines).save(
        visit.user, given.get("name", ""), run, given.get("group"), defaults, fixed
    )
    return go_to("/routines?saved=1")


@router.get("/{routine_id}")
async def read(visit: UserPage, routine_id: str) -> Response:
    routine = await visit.runtime.db.run(queries.named, visit.user, routine_id)
    today = (await visit.runtime.service(Routines).with_todays_tools(visit.user, routine)).recipe.steps
    changed = [step.version != now.version for step, now in zip(routine.recipe.steps, today, strict=True)]
    action = f"/routines/{routine.id}"
    return _show(visit, routine.recipe, routine=routine, action=action, changed=changed, state=_state_of(routine))


@router.post("/{routine_id}", dependencies=[unchanged(_stored, user_page)])
async def change(visit: UserPage, routine_id: str) -> Response:
    routine, given = await visit.runtime.db.run(queries.owned, visit.user, routine_id), await filled_in(visit)
    routine = (
        await visit.runtime.service(Routines).with_todays_tools(visit.user, routine) if "accept" in given else routine
    )
    routine = replace(routine, name=given.get("name", ""), group=given.get("group"))
    await visit.runtime.service(Routines).put(visit.user, routine, await _defaults(visit, routine.recipe))
    return go_to("/routines?saved=1")


@router.post("/{routine_id}/remove", dependencies=[unchanged(_stored, user_page)])
async def remove(visit: UserPage, routine_id: str) -> Response:
    await visit.runtime.service(Routines).remove(visit.user, routine_id)
    return go_to("/routines")


async def _defaults(visit: PageContext, recipe: RoutinePlan) -> dict[str, Any]:
    return values_from(recipe.form_of_defaults, (await visit.request.form()).multi_items())


def _show(visit: PageContext, recipe: RoutinePlan, **values: Any) -> Response:
    every = {"recorded": None, "changed": [], "steps": shown(recipe).steps, "defaults": recipe.form_of_defaults}
    return visit.show("routine.html", None, "", **every | values)
