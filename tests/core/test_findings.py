"""A check has found nothing only if its list is empty, and its reply tells of no failure."""

import json

import pytest

from glassdesk.core.findings import found_nothing
from glassdesk.core.steps import Step, TableOutline


def read_empty_list(**fields):
    result = json.dumps({"items": [], **fields})
    outline = TableOutline(row_count=0, columns=[])
    return Step(id="a", server="erp", tool="list", arguments={}, status="ok", result=result, table_outline=outline)


def test_an_empty_list_is_nothing_to_report():
    assert found_nothing([read_empty_list(status="success", errors=[], warnings=[], ok=True)])


@pytest.mark.parametrize(
    "fields",
    [{"status": "error"}, {"object": "error"}, {"error": "Expired"}, {"success": False}, {"warnings": ["Timed out"]}],
)
def test_an_empty_list_in_a_reply_that_failed_is_not(fields):
    assert not found_nothing([read_empty_list(**fields)])
