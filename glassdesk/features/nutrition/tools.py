"""The tools behind the nutrition planner: a user's diet, and sums and checks from a table of ingredients."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any, get_args

from glassdesk.core.context import CallContext
from glassdesk.core.controls import checked
from glassdesk.core.i18n import _
from glassdesk.core.tools import Result
from glassdesk.core.users import User
from glassdesk.features.data.tools import Data
from glassdesk.features.nutrition.ingredients import Allergen, Diet, Pantry, checked_day
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import DietRow
from glassdesk.toolbox.builtin import Builtin, builtin_tool

SERVER = "nutrition"

_DIET: dict[str, Any] = {
    "allergies": {"type": "array", "items": {"enum": list(get_args(Allergen))}},
    "calories": {"type": "integer", "description": "kcal a day", "minimum": 800, "maximum": 6000},
    "sodium_mg": {"type": "integer", "description": "At most, a day", "minimum": 200, "maximum": 10_000},
}
_PORTIONS = {"type": "object", "additionalProperties": {"type": "number", "minimum": 0, "maximum": 5000}}
_SAVE = builtin_tool(SERVER, "save_profile", "Save the user's diet, for meal plans.", "write", [], **_DIET)
_GET = builtin_tool(SERVER, "get_profile", "The user's saved diet.", "read", [])
_SEASON = builtin_tool(
    SERVER,
    "seasonal_ingredients",
    "The ingredients that can be had in a month.",
    "read",
    ["month"],
    month={"type": "integer", "minimum": 1, "maximum": 12},
)
_CHECK = builtin_tool(
    SERVER,
    "check_meals",
    "Add up each day's grams of ingredients, and check them against a diet.",
    "read",
    ["days", *_DIET],
    days={"type": "array", "items": _PORTIONS, "maxItems": 31},
    **_DIET,
)


@dataclass(frozen=True)
class Nutrition:
    db: Database
    data: Data

    def builtins(self) -> list[Builtin]:
        cues = r"\b(?:allerg\w+|calories|kcal|sodium|diet)\b|过敏|卡路里|アレルギー|カロリー"
        for_workflows = ((_GET, self._get), (_SEASON, self._season), (_CHECK, self._check))
        others = [Builtin(replace(tool, for_model=False), run) for tool, run in for_workflows]
        return [Builtin(replace(_SAVE, cues=cues), self._save), *others]

    async def _save(self, requester: CallContext, **changes: Any) -> Result:
        diet = checked(Diet, (await self._diet(requester.user) or {}) | changes)
        row = DietRow(user_id=requester.user.id, sealed=self.db.vault.seal(diet.model_dump()))
        await self.db.run(lambda session: session.merge(row))
        return Result(diet.model_dump_json())

    async def _get(self, requester: CallContext) -> Result:
        saved = await self._diet(requester.user)
        return _result(**Diet(**saved or {}).model_dump(), is_saved=saved is not None)

    async def _season(self, requester: CallContext, month: int) -> Result:
        pantry = await self._pantry(requester.user)
        rows = [
            each.model_dump(exclude={"months"}) | {"is_seasonal": bool(each.months)}
            for each in pantry.ingredients.values()
            if month in each.months or not each.months
        ]
        return _result(source=pantry.source, ingredients=rows)

    async def _check(self, requester: CallContext, days: list[dict[str, float]], **diet: Any) -> Result:
        pantry = await self._pantry(requester.user)
        return _result(days=[checked_day(grams, Diet(**diet), pantry) for grams in days])

    async def _diet(self, user: User) -> dict[str, Any] | None:
        row = await self.db.run(lambda session: session.get(DietRow, user.id))
        return self.db.vault.open(row.sealed) if row else None

    async def _pantry(self, user: User) -> Pantry:
        """From the user's latest table named ingredients, or else the sample."""
        names = [each.table.name for each in await self.db.run(uploads_queries.tables_of, user.id)]
        if name := next((name for name in names if re.fullmatch(r"ingredients(_\d{1,3})?", name)), None):
            return Pantry.of_rows(_("your table %(name)s", name=name), await self.data.rows(user, f'FROM "{name}"'))
        return Pantry.sample()


def _result(**fields: object) -> Result:
    return Result(json.dumps(fields, ensure_ascii=False))
