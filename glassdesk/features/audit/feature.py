"""Adds the audit log's service, and the cleanup of old entries."""

from functools import partial

from glassdesk.features.audit import maintenance
from glassdesk.features.audit.service import AuditLog
from glassdesk.runtime.feature import Cleanup, Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    prune = partial(maintenance.prune_if_whole, runtime.db)
    return Feature(
        services=[AuditLog(runtime.db, runtime.gate)],
        cleanups=[Cleanup("audit_entries", runtime.settings.keep_audit_days, prune)],
    )
