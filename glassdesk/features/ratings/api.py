"""These routes rate an answer, and give admins the rated answers that were sent to them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from glassdesk.features.ratings.excerpts import Excerpt
from glassdesk.features.ratings.service import MAX_COMMENT, Rating, Ratings, Verdict
from glassdesk.web.dependencies import Caller, Service, admin
from glassdesk.web.shapes import Body, Limit, Offset, download_headers_for

router = APIRouter(prefix="/api", tags=["ratings"])


class NewRating(Body):
    verdict: Verdict
    comment: str = Field("", max_length=MAX_COMMENT)
    send: bool = False
    with_earlier: bool = False


@router.get("/runs/{run_id}/rating/preview")
async def preview_rating(run_id: str, ratings: Service[Ratings], user: Caller) -> Excerpt:
    """Returns what admins would read of the chat, with the earlier messages. Nothing is stored."""
    return await ratings.preview(user, run_id)


@router.put("/runs/{run_id}/rating")
async def rate(run_id: str, body: NewRating, ratings: Service[Ratings], user: Caller) -> Rating:
    """Rates one of the caller's answers. Admins learn of it only with `send`."""
    return await ratings.rate(user, run_id, body.verdict, body.comment, sends=body.send, with_earlier=body.with_earlier)


@router.get("/runs/{run_id}/rating")
async def read_rating(run_id: str, ratings: Service[Ratings], user: Caller) -> Rating:
    return await ratings.get(user, run_id)


@router.delete("/runs/{run_id}/rating", status_code=204)
async def remove_rating(run_id: str, ratings: Service[Ratings], user: Caller) -> None:
    await ratings.remove(user, run_id)


@router.get("/ratings", dependencies=[Depends(admin)])
async def list_ratings(
    ratings: Service[Ratings], verdict: Verdict | None = None, limit: Limit = 100, offset: Offset = 0
) -> list[Rating]:
    """Lists the rated answers that users have sent, the latest first."""
    return await ratings.list_sent(verdict, limit, offset)


@router.get("/ratings/{run_id}/case", dependencies=[Depends(admin)], response_class=Response)
async def save_rating_as_case(
    run_id: str, ratings: Service[Ratings], fact: Annotated[list[str] | None, Query()] = None, calls: bool | None = None
) -> Response:
    """Returns a sent answer as a YAML file for `glassdesk eval`. A bad one needs a `fact`, or `calls`."""
    case = await ratings.make_case(run_id, fact, calls)
    return Response(case, 200, download_headers_for("case.yaml"), "application/yaml")
