"""Adds the inbox's service."""

from glassdesk.features.inbox.service import Inbox
from glassdesk.features.inbox.sources import CardSources
from glassdesk.features.schedules.service import Schedules
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    sources = CardSources(runtime.db, runtime.service(Schedules))
    return Feature(services=[Inbox(runtime.db, runtime.gate.catalogue), sources])
