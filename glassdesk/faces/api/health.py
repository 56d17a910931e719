"""This route answers a proxy's or a supervisor's probes."""

from typing import Literal

from fastapi import APIRouter

from glassdesk.faces.health_check import CurrentHealthCheck, Health

router = APIRouter(tags=["health"])


@router.get("/health")
async def health(check: CurrentHealthCheck, probe: Literal["ready", "live"] = "ready") -> Health:
    """Answers 200 while chat can be served, or with `probe=live`, while the process answers at all.

    While the embedded model is being prepared, the reply says so, and runs wait.
    """
    if probe == "ready":
        await check.require_ready()
    return check.report()
