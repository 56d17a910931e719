"""This route starts the guided tour."""

from fastapi import APIRouter

from glassdesk.features.tour.service import Tour
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import Sessions
from glassdesk.web.dependencies import Caller, Service

router = APIRouter(tags=["runs"])


@router.post("/api/tour")
async def tour(guided_tour: Service[Tour], sessions: Service[Sessions], user: Caller) -> RunReport:
    """Starts the guided tour, which waits before each of its calls."""
    run = await guided_tour.start(user)
    await run.settled()
    return await sessions.report(user, run.id)
