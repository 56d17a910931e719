"""Finds the uploads that a chat has opened, and tells which of them hold a secret.

An upload is stored as it came, and is masked only when a tool reads it. So one that holds a secret cannot be shared.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.core import rows
from glassdesk.core.builtin_servers import opens_upload
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.users import User
from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.store import opened_files
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.files import UploadRow
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masker import Masker
from glassdesk.text.masking.masks import MASK


def list_opening_steps(records: Sequence[RunRecord]) -> list[StepRow]:
    steps = [step for record in records for step in record.steps]
    return [step for step in steps if opens_upload(step.server, step.tool) and step.status in SUCCEEDED]


def find_opened(step: StepRow, uploads: Sequence[UploadRow]) -> UploadRow | None:
    """Returns the upload that the step opened. One that has taken the same name since is another file."""
    earlier = [upload for upload in uploads if step.ended_at and upload.created_at <= step.ended_at]
    return opened_files.find(earlier, step.arguments.get("file", ""))


@dataclass(frozen=True)
class SecretCheck:
    db: Database
    sql: SqlRunner

    async def may_hold_secret(self, owner: User, upload: UploadRow, masker: Masker) -> bool:
        """Tells whether masking would change the upload's pages or tables. A file that cannot be checked counts too."""
        if upload.pages:
            pages = await self.db.run(uploads_queries.read_pages, upload.id, 1, upload.pages)
            if await asyncio.to_thread(_has_secret, [text for _number, text in pages], masker):
                return True
        if not upload.tables:
            return False
        searches = [
            f"""SELECT 1 FROM "{table["name"]}" WHERE contains(concat_ws('', *COLUMNS(*)), '{MASK}')"""
            for table in upload.tables
        ]
        try:
            output = await self.sql.run(owner, " UNION ALL ".join(searches) + " LIMIT 1")
        except GlassdeskError:
            return True
        return bool(rows.read(output.rows).records)


def _has_secret(pages: Sequence[str], masker: Masker) -> bool:
    return any(masker.mask_text(text) != text for text in pages)
