"""Adds the sharing of chats, and lets their readers export them."""

from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.features.history.service import History
from glassdesk.features.sharing.attachments import SecretCheck
from glassdesk.features.sharing.service import Sharing
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    sharing = Sharing(runtime.db, SecretCheck(runtime.db, runtime.service(SqlRunner)))
    runtime.service(History).find_shared = sharing.find_for_export
    return Feature(services=[sharing])
