"""Adds the service for use, cost and budgets."""

from glassdesk.features.costs.service import Costs
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[Costs(runtime.db)])
