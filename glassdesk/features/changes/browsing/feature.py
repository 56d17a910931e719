"""Adds the service behind the cards and pages of change sets."""

from glassdesk.features.changes.browsing.service import ChangeBrowser
from glassdesk.features.changes.browsing.source_tables import SourceTables
from glassdesk.features.reports.service import Exports
from glassdesk.features.tables.service import Tables
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    browser = ChangeBrowser(runtime.db, runtime.gate.catalogue, runtime.service(Exports))
    return Feature(services=[browser, SourceTables(runtime.db, runtime.service(Tables))])
