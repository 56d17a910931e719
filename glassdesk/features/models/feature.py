"""Adds the service with which admins choose the model."""

from glassdesk.features.models.service import ModelAdmin
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(services=[ModelAdmin(runtime.db, runtime.models, runtime.warm_up)])
