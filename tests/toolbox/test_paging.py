import pytest

from glassdesk.toolbox.paging import lacks_rows

NUMBER = {"type": "integer"}
TEXT = {"type": "string"}
ROWS = [{"id": 1}, {"id": 2}]


@pytest.mark.parametrize(
    ("properties", "arguments", "around", "lacks"),
    [
        ({}, {}, {}, False),
        ({}, {}, {"total": 900}, False),
        ({}, {}, {"has_more": True}, True),
        ({}, {}, {"total_count": 900}, True),
        ({}, {}, {"count": 900}, True),
        ({}, {}, {"count": 2}, False),
        ({"page": NUMBER}, {}, {}, True),
        ({"page": NUMBER}, {"page": 1}, {"total": 2}, False),
        ({"page": NUMBER}, {"page": 2}, {"has_more": False}, True),
        ({"offset": NUMBER, "limit": NUMBER}, {"limit": 500}, {}, True),
        ({"offset": TEXT}, {}, {"offset": "itr1"}, True),
        ({"offset": TEXT}, {}, {}, False),
        ({"after": TEXT}, {}, {"paging": {"next": {"after": "2"}}}, True),
        ({"after": TEXT | {"format": "date"}}, {"after": "2026-01-01"}, {}, False),
        ({"start_cursor": TEXT}, {}, {"object": "list", "next_cursor": None}, False),
        ({"cursor": TEXT}, {}, {"resume_from": "abc"}, True),
        ({"limit": NUMBER}, {"limit": 2}, {}, True),
        ({"limit": NUMBER}, {"limit": 50}, {}, False),
    ],
)
def test_one_page_lacks_rows_until_the_end_has_been_seen(properties, arguments, around, lacks):
    assert lacks_rows({"properties": properties}, arguments, {"items": ROWS} | around, len(ROWS)) == lacks


@pytest.mark.parametrize("others", [{}, {"after": TEXT}])
@pytest.mark.parametrize(
    ("size", "arguments", "count", "lacks"),
    [
        ({}, {"limit": 1000}, 200, True),
        ({}, {"limit": 1000}, 37, True),
        ({"default": 20}, {"limit": 1000}, 128, True),
        ({"default": 100}, {}, 50, False),
        ({"maximum": 1000}, {"limit": 1000}, 200, False),
        ({"maximum": 1000}, {}, 37, True),
    ],
)
def test_a_short_list_is_whole_only_if_the_schema_shows_that_more_would_have_come(
    others, size, arguments, count, lacks
):
    reply = {"items": [{"id": number} for number in range(count)]}
    assert lacks_rows({"properties": {"limit": NUMBER | size} | others}, arguments, reply, count) == lacks


@pytest.mark.parametrize("around", [{"total": 37}, {"truncated": False}])
def test_what_may_be_said_of_one_page_is_no_end(around):
    assert lacks_rows({"properties": {"offset": NUMBER}}, {}, {"items": [{}] * 37} | around, 37)
