"""Adds routines, the workflows' tools, and the kind of run that plays both."""

from glassdesk.agent.workflows.tools import WorkflowTools
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.playback import playback_kind
from glassdesk.features.routines.service import Routines
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    playback = playback_kind(runtime.gate, runtime.db)
    launcher = Launcher(runtime.db, runtime.gate, runtime.toolbox, runtime.library, runtime.sessions, playback)
    routines = Routines(runtime.db, runtime.gate, runtime.toolbox, runtime.changes)
    workflows = WorkflowTools(runtime.library.workflows, runtime.db, runtime.gate, runtime.models)
    return Feature(services=[launcher, routines], tools=workflows.builtins(), run_kinds=[playback])
