"""Stores the letterhead, as two preferences. The audit log reads the first, which describes the file in the second."""

import base64
import hashlib

from pydantic import BaseModel
from sqlmodel import Session

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import File
from glassdesk.features.reports.service import DOCX_TYPE
from glassdesk.store import preferences
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.runs import PreferenceRow

_DESCRIPTION = "letterhead"
_CONTENT = "letterhead_content"


class Letterhead(BaseModel):
    name: str
    size: int
    sha256: str


@reading
def find_letterhead(session: Session) -> Letterhead | None:
    stored = preferences.get(session, _DESCRIPTION)
    return Letterhead.model_validate_json(stored) if stored else None


@reading
def find_letterhead_file(session: Session) -> File | None:
    letterhead = find_letterhead(session)
    content = preferences.get(session, _CONTENT)
    if not letterhead or not content:
        return None
    return File(letterhead.name, DOCX_TYPE, base64.b64decode(content))


def put_letterhead(session: Session, name: str, content: bytes) -> Letterhead:
    lock(session, "policy")
    letterhead = Letterhead(name=name, size=len(content), sha256=hashlib.sha256(content).hexdigest())
    preferences.put(session, _DESCRIPTION, letterhead.model_dump_json())
    preferences.put(session, _CONTENT, base64.b64encode(content).decode())
    return letterhead


def remove_letterhead(session: Session) -> None:
    lock(session, "policy")
    if not find_letterhead(session):
        raise NotFound(_("There is no letterhead."))
    for name in (_DESCRIPTION, _CONTENT):
        session.delete(session.get_one(PreferenceRow, name))
