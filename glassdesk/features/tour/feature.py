"""Adds the guided tour, as a kind of run."""

from glassdesk.features.tour.service import Tour
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    tour = Tour(runtime.db, runtime.settings, runtime.gate, runtime.toolbox, runtime.sessions)
    return Feature(services=[tour], run_kinds=[tour.kind])
