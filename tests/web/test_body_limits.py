"""A form that uploads a user's file takes as large a file as the API does."""

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from glassdesk.web.middleware.guard import MAX_BODY_BYTES, Guard


async def count_bytes(scope, receive, send):
    body = await Request(scope, receive).body()
    await PlainTextResponse(str(len(body)))(scope, receive, send)


@pytest.mark.parametrize(
    ("path", "status"),
    [("/files", 200), ("/knowledge/7/files", 200), ("/routines/run?what=routine:Mine", 200), ("/routines/new", 413)],
)
async def test_only_a_form_that_uploads_may_be_larger_than_other_requests(path, status):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(Guard(count_bytes))) as browser:
        reply = await browser.post(f"http://desk{path}", files={"file": b"x" * MAX_BODY_BYTES})

    assert reply.status_code == status
