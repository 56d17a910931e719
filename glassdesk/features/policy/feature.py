"""Says what this feature adds to the kernel."""

from glassdesk.features.policy.sample_data import SampleData
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    policy = PolicyAdmin(runtime.db, runtime.gate.catalogue, runtime.toolbox, runtime.changes)
    return Feature(services=[policy, SampleData(runtime.db, runtime.settings)], tasks=[policy.keep_pinned])
