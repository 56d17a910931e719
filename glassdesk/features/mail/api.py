"""These routes read the outbox, which keeps mail while no mail server is set."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel

from glassdesk.core.cleaning import as_file_name
from glassdesk.core.tools import File
from glassdesk.features.mail import queries as mail_queries
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.downloads import file_response
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api", tags=["files"])


class Unsent(BaseModel, from_attributes=True):
    id: str
    created_at: datetime
    to: list[str]
    subject: str
    body: str
    attached: list[str]


@router.get("/outbox")
async def list_outbox(runtime: App, user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[Unsent]:
    """The caller's mail that was not sent, as no server is set. Newest first."""
    return list(
        map(Unsent.model_validate, (await runtime.db.run(mail_queries.listing, user.id))[offset : offset + limit])
    )


@router.get("/outbox/{message_id}", response_class=Response)
async def download_unsent(message_id: str, runtime: App, user: Caller) -> Response:
    """As a file that mail programs open."""
    row = await runtime.db.run(mail_queries.owned, user.id, message_id)
    return file_response(File(f"{as_file_name(row.subject)}.eml", "message/rfc822", row.content))


@router.delete("/outbox/{message_id}", status_code=204)
async def delete_unsent(message_id: str, runtime: App, user: Caller) -> None:
    await runtime.db.run(mail_queries.remove, user.id, message_id)
