"""The actions that the three nutrition planners share."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel, Field

from glassdesk.workflows import Flow, Inputs, Output, Stage, Stopped, sections

from ._markdown import table

MAX_REVISIONS = 3
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

Allergy = Literal[
    "celery", "egg", "fish", "gluten", "lupin", "milk", "molluscs", "mustard", "nuts", "peanuts", "sesame", "shellfish",
    "soy", "sulphites",
]  # fmt: skip


class Wishes(Inputs):
    month: int | None = Field(None, ge=1, le=12, description="1 to 12. By default, this one")
    allergies: list[Allergy] = Field([], description="Beside those of the saved profile")
    calories: int | None = Field(None, ge=800, le=6000, description="kcal a day. By default, the saved profile's")
    sodium_mg: int | None = Field(None, ge=200, le=10_000, title="Sodium", description="At most, in mg a day")


class Profile(BaseModel):
    allergies: list[str]
    calories: int
    sodium_mg: int


class Ingredient(BaseModel):
    name: str
    kcal: float
    sodium_mg: float
    allergens: list[str]
    is_seasonal: bool


class Season(BaseModel):
    source: str
    ingredients: list[Ingredient]


class Portion(BaseModel):
    name: str
    grams: int = Field(ge=1, le=1000)


class Menu(BaseModel):
    breakfast: list[Portion] = Field(min_length=1, max_length=6)
    lunch: list[Portion] = Field(min_length=1, max_length=6)
    dinner: list[Portion] = Field(min_length=1, max_length=6)

    @property
    def meals(self) -> list[list[Portion]]:
        return [self.breakfast, self.lunch, self.dinner]


class Totals(BaseModel):
    kcal: int
    sodium_mg: int
    faults: list[str]


class Draft(Stage):
    week: list[Menu]
    revisions: int = 0


class Faulty(Stage):
    draft: Draft
    totals: list[Totals]


class Settled(Stage):
    """It has passed, or has had its revisions."""

    draft: Draft
    totals: list[Totals]


class MealPlan(Output):
    passed: bool
    revisions: int
    totals: list[Totals]


async def get_profile(flow: Flow, wishes: Wishes) -> Profile:
    saved = Profile(**(await flow.call("nutrition", "get_profile")).value)
    return Profile(
        allergies=sorted({*saved.allergies, *wishes.allergies}),
        calories=wishes.calories or saved.calories,
        sodium_mg=wishes.sodium_mg or saved.sodium_mg,
    )


async def get_season(flow: Flow, wishes: Wishes) -> Season:
    found = await flow.call("nutrition", "seasonal_ingredients", month=wishes.month or flow.today.month)
    return Season(**found.value)


async def draft_week(flow: Flow, profile: Profile, season: Season) -> Draft:
    """A day at a time, which a small model can write whole. Each leads with another ingredient."""
    if not (safe := _safe(profile, season)):
        raise Stopped("No ingredient of this month is free of these allergens.")
    leading = [each for each in safe if each.is_seasonal] or safe

    async def day(flow: Flow, place: int) -> Menu:
        wish = f"Plan {DAYS[place]}, with {leading[place % len(leading)].name}."
        return await flow.ask(Menu, _brief(profile, season), wish)

    return Draft(week=await sections(flow, day, range(len(DAYS))))


async def check_week(flow: Flow, draft: Draft, profile: Profile) -> Settled | Faulty:
    found = await flow.call("nutrition", "check_meals", days=list(map(_grams, draft.week)), **profile.model_dump())
    totals = [Totals(**each) for each in found.value["days"]]
    is_final = draft.revisions == MAX_REVISIONS or not any(each.faults for each in totals)
    return Settled(draft=draft, totals=totals) if is_final else Faulty(draft=draft, totals=totals)


async def revise_week(flow: Flow, faulty: Faulty, profile: Profile, season: Season) -> Draft:
    async def day(flow: Flow, place: int) -> Menu:
        menu, faults = faulty.draft.week[place], "; ".join(faulty.totals[place].faults)
        wish = f"Change the ingredients or the grams of this day, since: {faults}."
        return await flow.ask(Menu, _brief(profile, season), menu, wish) if faults else menu

    return Draft(week=await sections(flow, day, range(len(DAYS))), revisions=faulty.draft.revisions + 1)


async def present(flow: Flow, settled: Settled, profile: Profile, season: Season) -> MealPlan:
    days = list(zip(DAYS, settled.draft.week, settled.totals, strict=True))
    faults = [[name, "; ".join(totals.faults)] for name, _menu, totals in days if totals.faults]
    rows = [[name, *map(_in_words, menu.meals), totals.kcal, totals.sodium_mg] for name, menu, totals in days]
    diet = f"{profile.calories} kcal, at most {profile.sodium_mg} mg of sodium"
    parts = [
        "**This plan fails its checks: do not use it as it is.**" if faults else "This plan passes its checks.",
        table(["Day", "Fault"], faults) if faults else "",
        table(["Day", "Breakfast", "Lunch", "Dinner", "kcal", "Sodium, mg"], rows),
        f"Checked for {diet}, and allergies: {', '.join(profile.allergies) or 'none given'}. From {season.source}.",
    ]
    answer = "\n\n".join(filter(None, parts))
    return MealPlan(answer=answer, passed=not faults, revisions=settled.draft.revisions, totals=settled.totals)


def _safe(profile: Profile, season: Season) -> list[Ingredient]:
    return [each for each in season.ingredients if not set(each.allergens) & set(profile.allergies)]


def _brief(profile: Profile, season: Season) -> str:
    listed = ", ".join(f"{each.name} ({each.kcal:g}, {each.sodium_mg:g})" for each in _safe(profile, season))
    return (
        f"Plan a day's meals that come to {profile.calories} kcal, with at most {profile.sodium_mg} mg of sodium. "
        f"Use only these ingredients, each with its kcal and mg of sodium in 100 g: {listed}."
    )


def _grams(menu: Menu) -> Counter[str]:
    return sum((Counter({each.name: each.grams}) for meal in menu.meals for each in meal), Counter())


def _in_words(meal: list[Portion]) -> str:
    return ", ".join(f"{each.name} {each.grams} g" for each in meal)
