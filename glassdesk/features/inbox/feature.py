"""Adds the inbox's service."""

from glassdesk.features.inbox.service import Inbox
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[Inbox(runtime.db, runtime.gate.catalogue)])
