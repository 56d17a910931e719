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
