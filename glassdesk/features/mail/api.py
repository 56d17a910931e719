"""These routes read the outbox, which keeps mail while no mail server is set."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel

from glassdesk.features.mail.message import as_mail_file
from glassdesk.features.mail.service import Mail
from glassdesk.web.dependencies import Caller, Service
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
async def list_outbox(mail: Service[Mail], user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[Unsent]:
    """Lists the caller's mail that was not sent because no server is set, newest first."""
    rows = await mail.list_outbox(user)
    return [Unsent.model_validate(row) for row in rows[offset : offset + limit]]


@router.get("/outbox/{message_id}", response_class=Response)
async def download_unsent(message_id: str, mail: Service[Mail], user: Caller) -> Response:
    """Returns an unsent message as a file that mail programs open."""
    row = await mail.get_unsent(user, message_id)
    return file_response(as_mail_file(row.subject, row.content))


@router.delete("/outbox/{message_id}", status_code=204)
async def delete_unsent(message_id: str, mail: Service[Mail], user: Caller) -> None:
    await mail.delete_unsent(user, message_id)
