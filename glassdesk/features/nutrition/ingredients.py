"""Reads a table of ingredients, and checks a day's portions of them against a diet."""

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
from glassdesk.core.plain_problems import explain_faults

Allergen = Literal[
    "celery", "egg", "fish", "gluten", "lupin", "milk", "molluscs", "mustard", "nuts", "peanuts", "sesame", "shellfish",
    "soy", "sulphites",
]  # fmt: skip

MAX_INGREDIENTS = 2000
# A day's energy may differ from the diet's by this share.
TOLERANCE = 0.15

_ALLERGENS = {name.removesuffix("s"): name for name in get_args(Allergen)}
_ALLERGENS |= {"dairy": "milk", "wheat": "gluten", "soya": "soy", "tree nut": "nuts", "crustacean": "shellfish"}


def _split_cell(cell: object) -> list[str]:
    words = (each.strip().casefold() for each in re.split("[,;/|]", str(cell or "")))
    return [each for each in words if each not in ("", "none", "all", "-")]


def _read_allergens(cell: object) -> list[str]:
    return [_ALLERGENS.get(each.removesuffix("s"), each) for each in _split_cell(cell)]


def _read_months(cell: object) -> list[object]:
    """Reads months that are written as 3, 5-7 or 11-2."""
    found: list[object] = []
    for part in _split_cell(cell):
        span = re.fullmatch(r"(1[0-2]|[1-9]) ?[-–] ?(1[0-2]|[1-9])", part)
        if span:
            first, last = int(span[1]), int(span[2])
            count = (last - first) % 12 + 1
            found += [(first - 1 + step) % 12 + 1 for step in range(count)]
        else:
            found += part.split()
    return found


class Ingredient(BaseModel):
    """An ingredient has its figures for 100 grams. With no months, it can be had all year."""

    name: str
    kcal: float = Field(ge=0, le=1000)
    sodium_mg: float = Field(ge=0, le=50_000)
    allergens: Annotated[list[Allergen], BeforeValidator(_read_allergens)]
    months: Annotated[list[Annotated[int, Field(ge=1, le=12)]], BeforeValidator(_read_months)] = []


class Diet(BaseModel):
    allergies: list[Allergen] = []
    calories: int = 2000
    sodium_mg: int = 2300


@dataclass(frozen=True)
class Pantry:
    source: str
    ingredients: dict[str, Ingredient]

    @classmethod
    def from_sample(cls) -> "Pantry":
        _title, *lines = (ASSETS / "public" / "ingredients.csv").read_text("utf-8").splitlines()
        return cls._from_records(_("approximate sample data"), csv.DictReader(lines))

    @classmethod
    def from_rows(cls, source: str, content: bytes) -> "Pantry":
        records = rows.read(content, MAX_INGREDIENTS + 1).records
        if len(records) > MAX_INGREDIENTS:
            raise TooLarge(_("A table of ingredients may have %(n)d rows.", n=MAX_INGREDIENTS))
        return cls._from_records(source, records)

    @classmethod
    def _from_records(cls, source: str, records: Iterable[Mapping[str, Any]]) -> "Pantry":
        found: dict[str, Ingredient] = {}
        for record in records:
            names = {"source": source, "name": record.get("name")}
            try:
                ingredient = Ingredient.model_validate(record)
            except ValidationError as error:
                raise Invalid(
                    _("In %(source)s, mend %(name)s (%(faults)s).", faults=explain_faults(error.errors()), **names)
                ) from None
            if found.setdefault(_key_of(ingredient.name), ingredient) != ingredient:
                raise Invalid(_("In %(source)s, %(name)s stands twice: keep one.", **names))
        return cls(source, found)


def check_day(grams: Mapping[str, float], diet: Diet, pantry: Pantry) -> dict[str, Any]:
    """Adds up a day's portions, and lists its faults. What is not in the table cannot be vouched for, and is one."""
    known = []
    faults = []
    for name, weight in grams.items():
        ingredient = pantry.ingredients.get(_key_of(name))
        if ingredient is None:
            faults.append(_("%(name)s is not in the table", name=name))
        else:
            known.append((ingredient, weight))
    kcal = round(sum(each.kcal * weight for each, weight in known) / 100)
    sodium = round(sum(each.sodium_mg * weight for each, weight in known) / 100)
    for ingredient, _weight in known:
        for allergen in ingredient.allergens:
            if allergen in diet.allergies:
                faults.append(_("%(name)s contains %(allergen)s", name=ingredient.name, allergen=allergen))
    if abs(kcal - diet.calories) > diet.calories * TOLERANCE:
        names = {"kcal": kcal, "wanted": diet.calories}
        if kcal < diet.calories:
            faults.append(_("%(kcal)d kcal is too little for %(wanted)d", **names))
        else:
            faults.append(_("%(kcal)d kcal is too much for %(wanted)d", **names))
    if sodium > diet.sodium_mg:
        faults.append(_("%(n)d mg of sodium is above %(most)d", n=sodium, most=diet.sodium_mg))
    return {"grams": grams, "kcal": kcal, "sodium_mg": sodium, "faults": faults}


def _key_of(name: str) -> str:
    return " ".join(name.casefold().split())
