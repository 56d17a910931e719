import pytest

from glassdesk.features.routines.values.paging import signs_of_more

FIRST = ({"page": 1}, [1, 2])


@pytest.mark.parametrize(
    ("at_the_end", "with_more"),
    [
        ({"has_more": False}, {"has_more": True}),
        ({"isLast": True}, {"isLast": False}),
        ({}, {"nextPageToken": "abc"}),
        ({"offset": 2}, {"offset": "itr123"}),
        ({"links": {"next": None}}, {"links": {"next": "/items?page=3"}}),
        ({}, {"@odata.nextLink": "/items?skip=4"}),
        ({"pageInfo": {"hasNextPage": False, "endCursor": "a"}}, {"pageInfo": {"hasNextPage": True, "endCursor": "a"}}),
        ({"total": 3}, {"total": 220}),
        ({"total_pages": 2}, {"total_pages": 3}),
        ({"count": 1, "next_due_date": "2027-01-05"}, {"count": 2, "items": [3, 4]}),
    ],
)
def test_the_usual_ways_to_say_that_there_is_more_are_seen(at_the_end, with_more):
    assert not signs_of_more([FIRST, ({"page": 2}, {"items": [3]} | at_the_end)])
    assert signs_of_more([FIRST, ({"page": 2}, {"items": [3]} | with_more)])


def test_a_full_page_counts_only_if_nothing_says_otherwise_and_it_is_no_short_list_of_the_first_few():
    assert signs_of_more([({"limit": 50}, list(range(50)))])
    assert not signs_of_more([({"limit": 50}, {"items": list(range(50)), "has_more": False})])
    assert not signs_of_more([({"limit": 5}, list(range(5)))])
    assert signs_of_more([({}, "Ann\nBob\nMore results: pass the cursor abc")])
