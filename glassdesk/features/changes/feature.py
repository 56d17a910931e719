"""Adds change sets: their tools, their service, and the watch over each single write."""

from glassdesk.features.changes import queries
from glassdesk.features.changes.follow_ups import FollowUps
from glassdesk.features.changes.readers.service import Readers
from glassdesk.features.changes.service import Changes
from glassdesk.features.changes.single_writes import SingleWrites
from glassdesk.features.changes.tools import ChangeTools
from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.runtime.feature import Cleanup, Feature
from glassdesk.runtime.retention import in_batches
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    db = runtime.db
    readers = runtime.service(Readers)
    follow_ups = FollowUps(db, runtime.gate.catalogue, readers)
    service = Changes(db, runtime.sessions, follow_ups, covers=[])
    tools = ChangeTools(db, readers, runtime.service(SqlRunner), follow_ups, service.covers)
    runtime.gate.watch_writes(SingleWrites(readers))
    cleanup = Cleanup("change_sets", runtime.settings.keep_chats_days, in_batches(db, queries.remove_older))
    return Feature(services=[service], tools=tools_of(tools), cleanups=[cleanup])
