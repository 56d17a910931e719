"""Says what this feature adds to the kernel."""

from glassdesk.features.history.service import History
from glassdesk.features.reports.service import Exports
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[History(runtime.db, runtime.service(Exports))])
