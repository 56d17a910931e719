"""Adds the choice of who gets each workflow."""

from glassdesk.features.workflows.service import WorkflowGrants
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[WorkflowGrants(runtime.db, runtime.library, runtime.toolbox, runtime.changes)])
