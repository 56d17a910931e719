"""Adds the service that keeps ratings."""

from glassdesk.features.ratings.service import Ratings
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[Ratings(runtime.db)])
