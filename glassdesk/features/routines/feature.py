"""Adds routines, the workflows' tools, and the kind of run that plays both."""

from glassdesk.agent.workflows.tools import WorkflowTools
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.migration.plans import Migrations
from glassdesk.features.routines.playback import playback_kind
from glassdesk.features.routines.service import Routines
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    db, gate, toolbox = runtime.db, runtime.gate, runtime.toolbox
    playback = playback_kind(gate, db, runtime.models)
    routines = Routines(db, gate, toolbox, Migrations(db, gate, toolbox), runtime.changes)
    launcher = Launcher(db, gate, toolbox, runtime.library, runtime.sessions, routines, playback)
    workflows = WorkflowTools(runtime.library, runtime.db, runtime.gate, runtime.models)
    return Feature(services=[launcher, routines], tools=workflows.builtins(), run_kinds=[playback])
