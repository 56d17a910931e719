"""Says what this feature adds to the kernel."""

from glassdesk.features.data.tools import Data
from glassdesk.features.nutrition.tools import Nutrition
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(tools=Nutrition(runtime.db, runtime.service(Data)).builtins())
