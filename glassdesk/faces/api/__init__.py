"""The HTTP API. docs/api.md describes it, and /openapi.json lists it."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse

from glassdesk.core.errors import GlassdeskError
from glassdesk.features.audit import api as audit_api
from glassdesk.features.data import api as data_api
from glassdesk.features.inbox import api as inbox_api
from glassdesk.features.memories import api as memories_api
from glassdesk.features.policy import api as policy_api
from glassdesk.features.routines import api as routines_api
from glassdesk.features.schedules import api as schedules_api
from glassdesk.features.servers.api import servers, tools
from glassdesk.features.uploads import api as uploads_api
from glassdesk.features.users import api as users_api
from glassdesk.web.dependencies import any_user
from glassdesk.web.statuses import status_of

# FastAPI's own: open to anyone, and two of them load scripts from another host.
STOCK_DOCUMENTS = ("/openapi.json", "/docs", "/docs/oauth2-redirect", "/redoc")

router = APIRouter()
_FOR_EVERYONE = (health, metrics, runs, inbox_api, uploads_api, memories_api, tools, routines_api, schedules_api)
for module in (*_FOR_EVERYONE, servers, data_api, policy_api, users_api, audit_api):
    router.include_router(module.router)


@router.get("/openapi.json", include_in_schema=False, dependencies=[Depends(any_user)])
async def openapi() -> dict[str, Any]:
    return get_openapi(title="Glassdesk", version=version("glassdesk"), routes=router.routes)


def install(app: FastAPI) -> None:
    app.include_router(router)
    app.exception_handler(GlassdeskError)(_explain)
    app.exception_handler(RequestValidationError)(_explain_invalid)


async def _explain(request: Request, error: GlassdeskError) -> JSONResponse:
    status = status_of(error)
    return JSONResponse({"detail": str(error)}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


async def _explain_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    """One sentence like every other error. The stock reply would also echo the input, passwords included."""
    problems = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
    return JSONResponse({"detail": "; ".join(problems).encode(errors="replace").decode()}, 422)
