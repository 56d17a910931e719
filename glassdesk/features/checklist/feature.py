"""Adds the checklist for a new admin."""

from glassdesk.features.checklist.service import Checklist
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    checklist = Checklist(
        runtime.db,
        runtime.settings,
        runtime.models,
        runtime.toolbox,
        runtime.accounts,
        runtime.service(PolicyAdmin),
        runtime.changes,
    )
    return Feature(services=[checklist])
