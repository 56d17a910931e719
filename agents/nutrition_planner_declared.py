"""The nutrition planner as a declared shape."""

from glassdesk.workflows import Declared, Flow, Loop, Parallel, workflow

from . import _nutrition as actions
from ._nutrition import MAX_REVISIONS, MealPlan, Settled, Wishes

SHAPE = Declared(
    Wishes,
    MealPlan,
    Parallel(actions.get_profile, actions.get_season),
    actions.draft_week,
    actions.check_week,
    Loop(actions.revise_week, actions.check_week, until=Settled, at_most=MAX_REVISIONS),
    actions.present,
)


@workflow(for_model=False)
async def nutrition_planner_declared(flow: Flow, wishes: Wishes) -> MealPlan:
    """The nutrition planner, written as a declared shape."""
    return await SHAPE.run(flow, wishes)
