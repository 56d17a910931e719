"""These pages are the dialog in which a user rates an answer, and the admins' list of those that were sent."""

from fastapi import APIRouter, Response

from glassdesk.features.ratings.service import MAX_COMMENT, Ratings, Verdict
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute, UserPage
from glassdesk.web.shapes import Offset, download_headers_for

router = APIRouter(route_class=PageRoute)

PAGE_SIZE = 20


@router.get("/runs/{run_id}/rating")
async def dialog(page: UserPage, ratings: Service[Ratings], run_id: str, verdict: Verdict) -> Response:
    """Returns the form that public/answers.js shows over the chat."""
    excerpt = await ratings.preview(page.user, run_id)
    stored = await ratings.find(page.user, run_id)
    return page.show("rating_dialog.html", excerpt=excerpt, stored=stored, verdict=verdict, max_comment=MAX_COMMENT)


@router.get("/admin/ratings")
async def listing(
    page: AdminPage, ratings: Service[Ratings], verdict: Verdict | None = None, offset: Offset = 0
) -> Response:
    found = await ratings.list_sent(verdict, PAGE_SIZE + 1, offset)
    next_offset = offset + PAGE_SIZE if len(found) > PAGE_SIZE else None
    return page.show("ratings.html", ratings=found[:PAGE_SIZE], verdict=verdict, next_offset=next_offset)


@router.get("/admin/ratings/{run_id}/case")
async def save_as_case(
    page: AdminPage, ratings: Service[Ratings], run_id: str, facts: str = "", calls: bool = False
) -> Response:
    case = await ratings.make_case(run_id, facts.splitlines(), calls)
    return Response(case, 200, download_headers_for("case.yaml"), "application/yaml")
