"""Adds schedules, their tools, and the timed jobs that fire them."""

from glassdesk.features.mail.service import Mail
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.schedules.announcements import Announcer
from glassdesk.features.schedules.descriptions import Descriptions
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.grants import Grants
from glassdesk.features.schedules.outcomes import Outcomes
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.tools import ScheduleTools
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    db = runtime.db
    launcher = runtime.service(Launcher)
    grants = Grants(runtime.gate, launcher)
    outcomes = Outcomes(db, runtime.toolbox)
    schedules = Schedules(db, launcher, grants, Descriptions(db, launcher, grants, outcomes), runtime.changes)
    announcer = Announcer(db, runtime.settings, runtime.service(Mail))
    dispatcher = ScheduleDispatcher(db, launcher, outcomes, announcer, runtime.changes)
    return Feature(services=[schedules, dispatcher], tools=tools_of(ScheduleTools(schedules)), jobs=[dispatcher])
