"""Defines a chat as its readers get it."""

from dataclasses import dataclass
from datetime import datetime

from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.users import User
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.files import UploadRow
from glassdesk.store.tables.runs import StepRow

# One chat can be shared with so many users and groups together.
MAX_READERS = 200


@dataclass(frozen=True)
class SharedChat:
    thread_id: str
    title: str
    owner: User
    shared_at: datetime
    records: list[RunRecord]  # They have been redacted.
    uploads: list[UploadRow]

    @property
    def steps(self) -> list[StepRow]:
        return [step for record in self.records for step in record.steps]

    @property
    def message_count(self) -> int:
        messages = [message for record in self.records for message in record.messages]
        return sum(1 for message in messages if message.role != "notice" and message.text.strip())

    @property
    def table_count(self) -> int:
        return sum(1 for step in self.steps if step.table)

    @property
    def file_names(self) -> list[str]:
        """Names the uploads, and the files that tools have made. A step's rows are no file to a reader."""
        made = [file["name"] for step in self.steps for file in step.files if file["media_type"] != ROWS_TYPE]
        return list(dict.fromkeys([*(upload.name for upload in self.uploads), *made]))
