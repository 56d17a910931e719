"""Adds the nutrition planner's tools."""

from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.features.nutrition.service import Nutrition
from glassdesk.features.nutrition.tools import NutritionTools
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    nutrition = Nutrition(runtime.db, runtime.service(SqlRunner))
    return Feature(services=[nutrition], tools=tools_of(NutritionTools(nutrition)))
