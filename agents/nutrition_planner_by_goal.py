"""The nutrition planner as a goal. The actions are listed in no order: the planner finds one."""

from glassdesk.workflows import Flow, Planner, workflow

from ._nutrition import MealPlan, Wishes, check_week, draft_week, get_profile, get_season, present, revise_week

PLANNER = Planner(MealPlan, check_week, draft_week, get_profile, get_season, present, revise_week)


@workflow(for_model=False)
async def nutrition_planner_by_goal(flow: Flow, wishes: Wishes) -> MealPlan:
    """The nutrition planner, with its order found by the goal planner."""
    return await PLANNER.run(flow, wishes)
