"""Adds projects and pins, and gives each run the collections of its chat's project."""

from glassdesk.features.knowledge.scope import Scope
from glassdesk.features.projects.service import Projects
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    projects = Projects(runtime.db)
    runtime.service(Scope).givers.append(projects.list_collections_for)
    return Feature(services=[projects])
