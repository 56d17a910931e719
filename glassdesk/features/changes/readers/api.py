"""These routes show how each write is read back and undone, and correct that."""

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from glassdesk.features.changes.readers.admin import ReaderAdmin, WriteOverview
from glassdesk.features.changes.readers.aim import Source
from glassdesk.features.changes.readers.definitions import Inverse, Reader, ReaderCorrection
from glassdesk.web.dependencies import Service, admin
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api/readers", tags=["changes"], dependencies=[Depends(admin)])


class ReaderReply(BaseModel):
    server: str
    tool: str
    reader: Reader | None
    source: Source | None
    reason: str  # why it has no reader
    is_off: bool
    inverse: Inverse | None
    proved: list[str]


@router.get("/{server}")
async def list_readers(
    server: str, readers: Service[ReaderAdmin], limit: Limit = 100, offset: Offset = 0
) -> list[ReaderReply]:
    """Lists a server's writes, each with its reader."""
    return [_reply_for(each) for each in await readers.list_writes(server, limit, offset)]


@router.patch("/{server}/{tool:path}")
async def correct_reader(server: str, tool: str, body: ReaderCorrection, readers: Service[ReaderAdmin]) -> ReaderReply:
    """Changes the fields that are given. A reader of null leaves the choice to Glassdesk."""
    changes = {name: getattr(body, name) for name in body.model_fields_set}
    return _reply_for(await readers.correct(server, tool, changes))


def _reply_for(overview: WriteOverview) -> ReaderReply:
    pairing = overview.pairing
    return ReaderReply(
        server=pairing.write.server,
        tool=pairing.write.name,
        reader=pairing.reader or overview.correction.reader,
        source=pairing.source,
        reason=pairing.reason,
        is_off=overview.correction.is_off,
        inverse=overview.correction.inverse,
        proved=overview.proved,
    )
