"""Loads the pictures that a user has attached, for a model that can see them."""

import base64
from collections.abc import Sequence
from typing import Any

from glassdesk.core.builtin_servers import is_upload
from glassdesk.core.context import RunContext
from glassdesk.core.i18n import _
from glassdesk.inference.providers import Model
from glassdesk.store import files
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import notify
from glassdesk.store.records import RunRecord

# The model is sent only this many of a chat's pictures, the latest ones.
MAX_PICTURES = 10

Pictures = dict[str, list[dict[str, Any]]]  # LangChain's blocks, by run


async def load_pictures(records: Sequence[RunRecord], model: Model, ctx: RunContext, db: Database) -> Pictures:
    """Returns the pictures to send. If the model cannot see those of this run, the user is told so."""
    attached = _list_attached(records)
    if not model.can_see:
        is_newly_attached = attached and attached[-1][0] == ctx.run_id
        if is_newly_attached:
            notice = _("%(model)s cannot see pictures, and knows only their names.", model=model.choice.name)
            await notify(db, ctx, notice)
        return {}
    pictures: Pictures = {}
    for run_id, file_id in attached[-MAX_PICTURES:]:
        file = await db.run(files.get_owned, ctx.user.id, file_id)
        block = {"type": "image", "base64": base64.b64encode(file.content).decode(), "mime_type": file.media_type}
        pictures.setdefault(run_id, []).append(block)
    return pictures


def _list_attached(records: Sequence[RunRecord]) -> list[tuple[str, str]]:
    """Lists each picture's run and file by their ids. A failed run is skipped, since its pictures may be the cause."""
    attached: list[tuple[str, str]] = []
    for record in records:
        if record.run.ending == "failed":
            continue
        for step in record.attached:
            if is_upload(step.server):
                attached += [(record.run.id, file["id"]) for file in step.files]
    return attached
