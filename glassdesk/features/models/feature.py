"""Adds the services with which admins choose models, and say who gets them."""

from glassdesk.features.models.access import AccessAdmin
from glassdesk.features.models.service import ModelAdmin
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(
        services=[
            ModelAdmin(runtime.db, runtime.models, runtime.warm_up, runtime.changes),
            AccessAdmin(runtime.db, runtime.models, runtime.embeddings, runtime.assistants, runtime.changes),
        ]
    )
