"""This route saves a chat as a case."""

from fastapi import APIRouter, Response

from glassdesk.features.evals.cases import as_case
from glassdesk.store import records
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.shapes import download

router = APIRouter(tags=["runs"])


@router.get("/api/runs/{run_id}/case", response_class=Response)
async def save_as_case(run_id: str, runtime: App, user: Caller) -> Response:
    """The chat up to this run, as a YAML file for `glassdesk eval`."""
    case = as_case(await runtime.db.run(records.up_to, user.id, run_id))
    return Response(case, 200, download("case.yaml"), "application/yaml")
