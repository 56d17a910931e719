"""Adds the service that pages through a step's table."""

from glassdesk.features.tables.service import Tables
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[Tables(runtime.db, runtime.job_runner)])
