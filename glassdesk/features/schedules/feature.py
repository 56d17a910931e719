"""Adds schedules, their tools, and the timed jobs that fire them."""

from glassdesk.features.mail.service import Mail
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.tools import ScheduleTools
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    launcher = runtime.service(Launcher)
    schedules = Schedules(runtime.db, runtime.gate, launcher, runtime.changes)
    dispatcher = ScheduleDispatcher(runtime.db, runtime.settings, launcher, runtime.service(Mail), runtime.changes)
    return Feature(services=[schedules, dispatcher], tools=tools_of(ScheduleTools(schedules)), jobs=[dispatcher])
