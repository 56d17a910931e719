"""This route answers one prompt as plain text."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from glassdesk.core.errors import Conflict, ModelError
from glassdesk.core.i18n import _
from glassdesk.faces.api.chat import Chat, chat
from glassdesk.features.uploads.service import Uploads
from glassdesk.inference.models import Models
from glassdesk.runtime.sessions import Sessions
from glassdesk.web.dependencies import Service, TokenUser

router = APIRouter(tags=["runs"])


@router.get("/api/generate", response_class=PlainTextResponse)
async def generate(
    prompt: str, sessions: Service[Sessions], uploads: Service[Uploads], models: Service[Models], user: TokenUser
) -> str:
    """Returns the answer as plain text. It takes a token only, since any link could make a browser send a GET."""
    report = await chat(Chat(message=prompt), sessions, uploads, models, user)
    if report.status == "failed":
        raise ModelError(report.error)
    if report.status == "waiting":
        raise Conflict(_("Run %(id)s waits for a person: see /api/runs/%(id)s.", id=report.id))
    return report.answer
