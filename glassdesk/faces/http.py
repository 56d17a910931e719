"""Puts the HTTP API and the server-rendered pages on an app."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse

from glassdesk.core.errors import GlassdeskError
from glassdesk.faces import routes
from glassdesk.web.dependencies import any_user
from glassdesk.web.page import show_not_found
from glassdesk.web.statuses import status_of

# FastAPI's own documents are left out: they are open to anyone, and two of them load scripts from another host.
STOCK_DOCUMENTS = ("/openapi.json", "/docs", "/docs/oauth2-redirect", "/redoc")


def install_api(app: FastAPI) -> None:
    api = APIRouter()
    for router in routes.API_ROUTERS:
        api.include_router(router)

    @api.get("/openapi.json", include_in_schema=False, dependencies=[Depends(any_user)])
    async def openapi() -> dict[str, Any]:
        return get_openapi(title="Glassdesk", version=version("glassdesk"), routes=api.routes)

    app.include_router(api)
    app.exception_handler(GlassdeskError)(_explain)
    app.exception_handler(RequestValidationError)(_explain_invalid)


def install_pages(app: FastAPI) -> None:
    app.state.navigation = routes.navigation
    for router in routes.PAGE_ROUTERS:
        app.include_router(router, include_in_schema=False)
    app.exception_handler(404)(show_not_found)


async def _explain(request: Request, error: GlassdeskError) -> JSONResponse:
    status = status_of(error)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": str(error)}, status, headers)


async def _explain_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    """Answers in one sentence, as for any other error. The stock reply would echo the input, passwords included."""
    problems = []
    for fault in error.errors()[:5]:
        place = ".".join(map(str, fault["loc"]))
        problems.append(f"{place}: {fault['msg']}")
    return JSONResponse({"detail": "; ".join(problems).encode(errors="replace").decode()}, 422)
