"""The nutrition planner as plain code."""

from glassdesk.workflows import Flow, staged, workflow

from ._nutrition import Faulty, MealPlan, Wishes, check_week, draft_week, get_profile, get_season, present, revise_week


@workflow(cues=r"\b(?:meals?|menus?|nutrition)\b|食谱|饮食|献立|食事")
async def nutrition_planner(flow: Flow, wishes: Wishes) -> MealPlan:
    """Plan a week of seasonal meals, checked for allergies, calories and sodium."""
    profile, season = await flow.parallel(staged(get_profile, wishes), staged(get_season, wishes))
    draft = await flow.stage(draft_week, profile, season)
    while isinstance(checked := await flow.stage(check_week, draft, profile), Faulty):
        draft = await flow.stage(revise_week, checked, profile, season)
    return await flow.stage(present, checked, profile, season)
