"""Adds the service that saves a chat as a case."""

from glassdesk.features.evals.service import Evals
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[Evals(runtime.db)])
