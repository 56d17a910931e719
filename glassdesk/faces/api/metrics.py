"""This route serves the metrics to Prometheus."""

from fastapi import APIRouter, Depends, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from glassdesk.telemetry.metrics import render_metrics
from glassdesk.web.dependencies import admin_or_scraper

router = APIRouter(tags=["health"])


@router.get("/metrics", response_class=Response, dependencies=[Depends(admin_or_scraper)])
async def metrics() -> Response:
    """Returns the metrics as Prometheus text.

    They name servers, tools and models, so the route takes an admin, or a token made for it.
    """
    return Response(render_metrics(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
