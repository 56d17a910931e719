"""Notion's own MCP server pages through a stand-in for Notion's API. scripts/setup-outside installs that server."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.desk import ROOT
from tests.support.in_process import upload, use
from tests.support.loopback import Service
from tests.support.paged import fetch

SERVER = ROOT / ".venv" / "outside" / "node_modules" / ".bin" / "notion-mcp-server"
PEOPLE = [
    {"object": "user", "id": f"u-{number}", "name": f"Person {number}", "person": {"email": f"p{number}@example.com"}}
    for number in range(250)
]
CAP = 100

pytestmark = pytest.mark.skipif(not SERVER.exists(), reason="Run scripts/setup-outside first.")


class NotionApi(Service):
    """It caps its pages, and turns its third request away with a rate limit."""

    def __init__(self):
        self.cursors = []

    def handle(self, request):
        cursor = dict(parse_qsl(urlsplit(request.path).query)).get("start_cursor", "u-0")
        self.cursors.append(cursor)
        if len(self.cursors) == 3:
            request.json({"object": "error", "status": 429, "code": "rate_limited", "message": "Slow down."}, 429)
            return
        start = int(cursor.removeprefix("u-"))
        following = f"u-{start + CAP}" if start + CAP < len(PEOPLE) else None
        page = {"results": PEOPLE[start:][:CAP], "next_cursor": following, "has_more": bool(following)}
        request.json({"object": "list", **page, "type": "user", "user": {}})


@pytest.mark.slow
async def test_all_pages_of_notions_server_become_a_table_that_sql_joins_with_an_upload(runtime):
    await upload(runtime, "leavers.csv", b"email,seats\np3@example.com,2\np249@example.com,5\nnobody@example.com,9\n")
    with NotionApi() as api:
        config = {"command": str(SERVER), "env": {"BASE_URL": api.url, "NOTION_TOKEN": "made-up-for-a-test"}}
        await runtime.toolbox.add(json.dumps({"mcpServers": {"notion": config}}).encode())
        one_page = await use(runtime, "notion", "API-get-users")
        fetched = await fetch(runtime, tool="notion__API-get-users")

    sql = f"SELECT name, seats FROM {fetched.table} JOIN leavers ON email = person_email ORDER BY seats"
    joined = await use(runtime, "data", "query", sql=sql)

    assert (one_page.table_outline.row_count, one_page.complete) == (CAP, False)
    assert (fetched.table_outline.row_count, fetched.complete, joined.complete) == (len(PEOPLE), True, True)
    assert api.cursors == ["u-0", "u-0", "u-100", "u-100", "u-200"]
    assert json.loads(joined.result)["rows"] == [{"name": "Person 3", "seats": 2}, {"name": "Person 249", "seats": 5}]
