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


@pytest.mark.parametrize("properties", [{"limit": NUMBER}, {"after": TEXT}])
@pytest.mark.parametrize(("count", "lacks"), [(200, True), (25, True), (37, False)])
def test_a_round_number_of_rows_with_no_sign_of_the_end_may_be_a_cap(properties, count, lacks):
    reply = {"items": [{"id": number} for number in range(count)]}
    assert lacks_rows({"properties": properties}, {"limit": 1000}, reply, count) == lacks
