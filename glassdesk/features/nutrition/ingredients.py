"""A table of ingredients, and what a day's portions of them come to."""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from glassdesk.core import rows
from glassdesk.core.assets import ASSETS
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.validation import faults_in

Allergen = Literal[
    "celery", "egg", "fish", "gluten", "lupin", "milk", "molluscs", "mustard", "nuts", "peanuts", "sesame", "shellfish",
    "soy", "sulphites",
]  # fmt: skip

MAX_INGREDIENTS = 2000
# How far a day's energy may lie from the diet's.
TOLERANCE = 0.15

_ALLERGENS = {name.removesuffix("s"): name for name in get_args(Allergen)}
_ALLERGENS |= {"dairy": "milk", "wheat": "gluten", "soya": "soy", "tree nut": "nuts", "crustacean": "shellfish"}


def _listed(cell: object) -> list[str]:
    words = (each.strip().casefold() for each in re.split("[,;/|]", str(cell or "")))
    return [each for each in words if each not in ("", "none", "all", "-")]


def _allergens(cell: object) -> list[str]:
    return [_ALLERGENS.get(each.removesuffix("s"), each) for each in _listed(cell)]


def _months(cell: object) -> list[object]:
    """Such as 3, 5-7 or 11-2."""
    found: list[object] = []
    for part in _listed(cell):
        if span := re.fullmatch(r"(1[0-2]|[1-9]) ?[-–] ?(1[0-2]|[1-9])", part):
            first, last = int(span[1]), int(span[2])
            found += [(first - 1 + step) % 12 + 1 for step in range((last - first) % 12 + 1)]
        else:
            found += part.split()
    return found


class Ingredient(BaseModel):
    """For 100 grams."""

    name: str
    kcal: float = Field(ge=0, le=1000)
    sodium_mg: float = Field(ge=0, le=50_000)
    allergens: Annotated[list[Allergen], BeforeValidator(_allergens)]
    months: Annotated[list[Annotated[int, Field(ge=1, le=12)]], BeforeValidator(_months)] = []  # none means all year


class Diet(BaseModel):
    allergies: list[Allergen] = []
    calories: int = 2000
    sodium_mg: int = 2300


@dataclass(frozen=True)
class Pantry:
    source: str
    ingredients: dict[str, Ingredient]

    @classmethod
    def sample(cls) -> "Pantry":
        _title, *lines = (ASSETS / "public" / "ingredients.csv").read_text("utf-8").splitlines()
        return cls._of(_("approximate sample data"), csv.DictReader(lines))

    @classmethod
    def of_rows(cls, source: str, content: bytes) -> "Pantry":
        if len(records := rows.read(content, MAX_INGREDIENTS + 1).records) > MAX_INGREDIENTS:
            raise TooLarge(_("A table of ingredients may have %(n)d rows.", n=MAX_INGREDIENTS))
        return cls._of(source, records)

    @classmethod
    def _of(cls, source: str, records: Iterable[Mapping[str, Any]]) -> "Pantry":
        found: dict[str, Ingredient] = {}
        for record in records:
            names = {"source": source, "name": record.get("name")}
            try:
                ingredient = Ingredient.model_validate(record)
            except ValidationError as error:
                raise Invalid(
                    _("In %(source)s, mend %(name)s (%(faults)s).", faults=faults_in(error), **names)
                ) from None
            if found.setdefault(_key(ingredient.name), ingredient) != ingredient:
                raise Invalid(_("In %(source)s, %(name)s stands twice: keep one.", **names))
        return cls(source, found)


def checked_day(grams: Mapping[str, float], diet: Diet, pantry: Pantry) -> dict[str, Any]:
    """What is not in the table cannot be vouched for, and so is a fault."""
    known = [
        (pantry.ingredients[_key(name)], weight) for name, weight in grams.items() if _key(name) in pantry.ingredients
    ]
    kcal = round(sum(each.kcal * weight for each, weight in known) / 100)
    sodium = round(sum(each.sodium_mg * weight for each, weight in known) / 100)
    faults = [_("%(name)s is not in the table", name=name) for name in grams if _key(name) not in pantry.ingredients]
    faults += [
        _("%(name)s contains %(allergen)s", name=each.name, allergen=allergen)
        for each, _weight in known
        for allergen in each.allergens
        if allergen in diet.allergies
    ]
    if abs(kcal - diet.calories) > diet.calories * TOLERANCE:
        names = {"kcal": kcal, "wanted": diet.calories}
        low, high = (
            _("%(kcal)d kcal is too little for %(wanted)d", **names),
            _("%(kcal)d kcal is too much for %(wanted)d", **names),
        )
        faults.append(low if kcal < diet.calories else high)
    if sodium > diet.sodium_mg:
        faults.append(_("%(n)d mg of sodium is above %(most)d", n=sodium, most=diet.sodium_mg))
    return {"grams": grams, "kcal": kcal, "sodium_mg": sodium, "faults": faults}


def _key(name: str) -> str:
    return " ".join(name.casefold().split())
