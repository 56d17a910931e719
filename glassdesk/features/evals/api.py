"""This route saves a chat as a case."""

from fastapi import APIRouter, Response

from glassdesk.features.evals.service import Evals
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import download_headers_for

router = APIRouter(tags=["runs"])


@router.get("/api/runs/{run_id}/case", response_class=Response)
async def save_as_case(run_id: str, evals: Service[Evals], user: Caller) -> Response:
    """Returns the chat up to this run as a YAML file for `glassdesk eval`."""
    case = await evals.make_case(user, run_id)
    return Response(case, 200, download_headers_for("case.yaml"), "application/yaml")
