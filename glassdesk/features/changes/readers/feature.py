"""Adds the services for writes' readers."""

from glassdesk.features.changes.readers.admin import ReaderAdmin
from glassdesk.features.changes.readers.service import Readers
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    readers = Readers(runtime.db, runtime.gate.catalogue)
    return Feature(services=[readers, ReaderAdmin(readers, runtime.toolbox)])
