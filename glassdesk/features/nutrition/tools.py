"""Defines the tools behind the nutrition planner, which keep a user's diet and check meals against it."""

import json
from dataclasses import dataclass
from typing import Annotated

from glassdesk.core.context import CallContext
from glassdesk.core.tools import Result
from glassdesk.features.nutrition.ingredients import Allergen, Diet, check_day
from glassdesk.features.nutrition.service import Nutrition
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

SERVER = "nutrition"

_CUES = r"\b(?:allerg\w+|calories|kcal|sodium|diet)\b|过敏|卡路里|アレルギー|カロリー"

Calories = Annotated[int, Schema(description="kcal a day", minimum=800, maximum=6000)]
Sodium = Annotated[int, Schema(description="At most, a day", minimum=200, maximum=10_000)]
Month = Annotated[int, Schema(minimum=1, maximum=12)]
Grams = Annotated[float, Schema(minimum=0, maximum=5000)]
# Each day has its grams, by the name of the ingredient.
Days = Annotated[list[dict[str, Grams]], Schema(maxItems=31)]


@dataclass(frozen=True)
class NutritionTools:
    nutrition: Nutrition

    @tool(SERVER, "write", is_private=True, cues=_CUES)
    async def save_profile(
        self,
        call: CallContext,
        allergies: list[Allergen] | None = None,
        calories: Calories | None = None,
        sodium_mg: Sodium | None = None,
    ) -> Result:
        """Save the user's diet, for meal plans."""
        fields = {"allergies": allergies, "calories": calories, "sodium_mg": sodium_mg}
        changes = {name: value for name, value in fields.items() if value is not None}
        diet = await self.nutrition.change_diet(call.user, changes)
        return Result(diet.model_dump_json())

    @tool(SERVER, "read", for_model=False)
    async def get_profile(self, call: CallContext) -> Result:
        """The user's saved diet."""
        saved = await self.nutrition.read_diet(call.user)
        diet = Diet.model_validate(saved or {})
        return _result_of(**diet.model_dump(), is_saved=saved is not None)

    @tool(SERVER, "read", for_model=False)
    async def seasonal_ingredients(self, call: CallContext, month: Month) -> Result:
        """The ingredients that can be had in a month."""
        pantry = await self.nutrition.load_pantry(call.user)
        rows = [
            each.model_dump(exclude={"months"}) | {"is_seasonal": bool(each.months)}
            for each in pantry.ingredients.values()
            if month in each.months or not each.months
        ]
        return _result_of(source=pantry.source, ingredients=rows)

    @tool(SERVER, "read", for_model=False)
    async def check_meals(
        self, call: CallContext, days: Days, allergies: list[Allergen], calories: Calories, sodium_mg: Sodium
    ) -> Result:
        """Add up each day's grams of ingredients, and check them against a diet."""
        pantry = await self.nutrition.load_pantry(call.user)
        diet = Diet(allergies=allergies, calories=calories, sodium_mg=sodium_mg)
        return _result_of(days=[check_day(grams, diet, pantry) for grams in days])


def _result_of(**fields: object) -> Result:
    return Result(json.dumps(fields, ensure_ascii=False))
