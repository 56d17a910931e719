"""Adds the service that looks back on runs."""

from glassdesk.features.history.service import History
from glassdesk.features.reports.service import Exports
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[History(runtime.db, runtime.service(Exports))])
