"""Adds the service that opens apps, and makes their calls."""

from glassdesk.features.apps.consent import AppConsent
from glassdesk.features.apps.service import Apps
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    apps = Apps(runtime.db, runtime.gate, runtime.toolbox, runtime.sessions)
    consent = AppConsent(runtime.gate.catalogue, runtime.toolbox, runtime.service(PolicyAdmin))
    return Feature(services=[apps, consent])
