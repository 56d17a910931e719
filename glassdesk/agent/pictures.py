"""The pictures that a user has attached, for a model that sees."""

import base64
from collections.abc import Sequence
from typing import Any

from glassdesk.core.context import RunContext
from glassdesk.core.i18n import _
from glassdesk.core.tools import UPLOADS
from glassdesk.inference.providers import Model
from glassdesk.store import files
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import notify
from glassdesk.store.records import RunRecord

# A chat's latest so many.
MAX_PICTURES = 10

Pictures = dict[str, list[dict[str, Any]]]  # LangChain's blocks, by run


async def pictures_in(records: Sequence[RunRecord], model: Model, ctx: RunContext, db: Database) -> Pictures:
    """Not those of a run that failed, which may have been because of them."""
    attached = [
        (record.run.id, file["id"])
        for record in records
        for step in record.attached
        for file in step.files
        if step.server == UPLOADS and record.run.ending != "failed"
    ]
    if not model.sees:
        if attached and attached[-1][0] == ctx.run_id:
            await notify(
                db, ctx, _("%(model)s cannot see pictures, and knows only their names.", model=model.choice.name)
            )
        return {}
    pictures: Pictures = {}
    for run_id, file_id in attached[-MAX_PICTURES:]:
        file = await db.run(files.owned, ctx.user.id, file_id)
        block = {"type": "image", "base64": base64.b64encode(file.content).decode(), "mime_type": file.media_type}
        pictures.setdefault(run_id, []).append(block)
    return pictures
