"""This route lists the models that a user may pick."""

from fastapi import APIRouter
from pydantic import BaseModel

from glassdesk.core.users import Author
from glassdesk.inference.models import Models
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(tags=["models"])


class OfferedModel(BaseModel):
    name: str
    default: bool


@router.get("/api/models")
async def list_models(
    models: Service[Models], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[OfferedModel]:
    """Lists those that the caller may use, with their default first."""
    menu = await models.menu_for(Author(user.id))
    replies = [OfferedModel(name=name, default=place == 0) for place, name in enumerate(menu.names)]
    return replies[offset : offset + limit]
