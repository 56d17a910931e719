from datetime import date, datetime
from itertools import islice

import pytest

from glassdesk.core.errors import Invalid
from glassdesk.features.schedules.timing import times_after
from glassdesk.text.periods import span_of


@pytest.mark.parametrize(
    ("after", "cron", "zone", "times"),
    [
        ("2026-12-26T00:00Z", "0 8 * * 1", "Asia/Tokyo", ["12-27 23:00", "01-03 23:00"]),
        ("2026-10-24T12:00Z", "30 2 * * *", "Europe/Berlin", ["10-25 00:30", "10-26 01:30"]),  # 2:30 comes twice
        ("2026-10-25T01:10Z", "30 2 * * *", "Europe/Berlin", ["10-26 01:30", "10-27 01:30"]),  # between the two
        ("2026-03-28T12:00Z", "30 2 * * *", "Europe/Berlin", ["03-29 01:30", "03-30 00:30"]),  # 2:30 never comes
        ("2026-03-29T01:10Z", "30 2 * * *", "Europe/Berlin", ["03-29 01:30", "03-30 00:30"]),
        ("2026-03-29T00:10Z", "0 * * * *", "Europe/Berlin", ["03-29 01:00", "03-29 02:00"]),
        ("2028-01-31T09:00Z", "0 9 L * *", "UTC", ["02-29 09:00", "03-31 09:00"]),
    ],
)
def test_each_time_on_the_clock_comes_once(after, cron, zone, times):
    assert [
        f"{each:%m-%d %H:%M}" for each in islice(times_after(datetime.fromisoformat(after), cron, zone), 2)
    ] == times


@pytest.mark.parametrize("cron", ["", "* * * * * *", "61 * * * *", "0 0 30 2 *", "r r * * *", "@daily", "0 0 * * 1#9"])
def test_a_wrong_cron_is_named(cron):
    with pytest.raises(Invalid, match=r"^cron:"):
        next(times_after(datetime.fromisoformat("2026-01-01T00:00Z"), cron, "UTC"))


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("Last Month", "2024-02-01 2024-02-29"),
        ("上周", "2024-02-26 2024-03-03"),
        ("2023", "2023-01-01 2023-12-31"),
        ("2024-13", ""),
        ("x'", ""),
    ],
)
def test_a_period_has_a_first_and_a_last_day(text, span):
    assert " ".join(map(str, span_of(text, date(2024, 3, 5)) or ())) == span
