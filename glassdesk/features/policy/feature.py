"""Adds the admins' services for policy, and the task that pins new tools."""

from glassdesk.features.policy.sample_data import SampleData
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.policy.trial import RuleTrials
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    policy_admin = PolicyAdmin(runtime.db, runtime.gate.catalogue, runtime.toolbox, runtime.changes)
    sample_data = SampleData(runtime.db, runtime.settings)
    trials = RuleTrials(runtime.db, runtime.gate.catalogue, policy_admin)
    return Feature(services=[policy_admin, sample_data, trials], tasks=[policy_admin.keep_pinned])
