"""This route starts the guided tour."""

from fastapi import APIRouter

from glassdesk.features.tour.service import Tour
from glassdesk.runtime.report import RunReport
from glassdesk.web.dependencies import App, Caller

router = APIRouter(tags=["runs"])


@router.post("/api/tour")
async def tour(runtime: App, user: Caller) -> RunReport:
    """The guided tour, which waits before each of its calls."""
    run = await runtime.service(Tour).start(user)
    await run.settled()
    return await runtime.sessions.report(user, run.id)
