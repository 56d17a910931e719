"""Adds the switch for the sample company."""

from glassdesk.features.samples.service import SampleCompany
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    company = SampleCompany(
        runtime.db, runtime.settings, runtime.toolbox, runtime.library, runtime.assistants, runtime.changes
    )
    return Feature(services=[company])
