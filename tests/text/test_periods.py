from datetime import date

import pytest

from glassdesk.features.routines.filling import fill_arguments
from glassdesk.features.routines.plan import Binding, Input, RoutinePlan
from glassdesk.features.routines.values.date_mentions import dates_in
from glassdesk.features.routines.values.date_readings import readings_of
from glassdesk.features.routines.values.dates import explain_dates
from glassdesk.text.periods import periods_in, span_of
from glassdesk.text.value_finder import ValueFinder

TODAY = date(2025, 1, 15)  # a Wednesday
WHERE = "SELECT 1 FROM t WHERE "


@pytest.mark.parametrize(
    ("texts", "value"),
    [
        ("Last month|the previous month's|上个月|上月|先月|前月|a month ago|1ヶ月前", "2024-12"),
        ("this month|本月|这个月|今月", "2025-01"),
        ("two months ago|the month before last|上上个月|两个月前|先々月|２か月前", "2024-11"),
        ("next month|下个月|来月|in 1 month", "2025-02"),
        ("yesterday|昨天|昨日", "2025-01-14"),
        ("the day after tomorrow|后天|明後日|in two days|2日後", "2025-01-17"),
        ("last week|上周|上个星期|先週", "2025-01-06 to 2025-01-12"),
        ("last Friday|上周五|先週の金曜日", "2025-01-10"),
        ("next Wednesday|下周三|来週水曜", "2025-01-22"),
        ("last quarter|上个季度|前四半期", "2024-10-01 to 2024-12-31"),
        ("last year|去年|昨年", "2024"),
        ("the last 7 days|最近七天|過去7日間", "2025-01-09 to 2025-01-15"),
    ],
)
def test_a_relative_date_is_worked_out_across_the_turn_of_the_year(texts, value):
    assert {text: list(periods_in(text, TODAY).values()) for text in texts.split("|")} == {
        text: [value] for text in texts.split("|")
    }


@pytest.mark.parametrize(
    "text", ["the last 3 orders", "5月前半の売上", "上海天气", "北京当天", "a blast monthly", "5月3日前"]
)
def test_other_words_are_left_alone(text):
    assert periods_in(text, TODAY) == {}


@pytest.mark.parametrize("text", ["year to date", "This month so far", "14 days ago to today", "2025 to today"])
def test_a_span_may_end_at_a_relative_date(text):
    assert span_of(text, TODAY) == (date(2025, 1, 1), TODAY)


def replayed(message, query, recorded=date(2026, 12, 26), inputs=None):
    """The query as a routine makes it on 10 March 2027."""
    arguments, values = {"sql": WHERE + query}, []
    for mention, reading, form in explain_dates(
        arguments, readings_of(ValueFinder(message, True), recorded), [], lambda _: False
    ):
        given = Input(name="p", default=(inputs or {}).get(reading.period, reading.period), kind="period")
        binding = Binding(at=mention.at, span=mention.span, form=form, input="p", earlier=reading.earlier)
        values.append((binding, RoutinePlan(steps=[], inputs=[given]).input_value_for(binding, date(2027, 3, 10))))
    return fill_arguments(arguments, values)["sql"].removeprefix(WHERE)


BETWEEN, FROM, BOTH = "d BETWEEN '{}' AND '{}'", "d >= '{}' AND d < '{}'", "m IN ('{}', '{}')"
NUMBERS = "year(d) = {} AND month(d) = {}"


@pytest.mark.parametrize(
    ("message", "query", "then", "later"),
    [
        ("this month so far", BETWEEN, "2026-12-01 2026-12-26", "2027-03-01 2027-03-10"),
        ("本月", FROM, "2026-12-01 2026-12-27", "2027-03-01 2027-03-11"),
        ("year to date", BETWEEN, "2026-01-01 2026-12-26", "2027-01-01 2027-03-10"),
        ("YTD vs a year before", BETWEEN, "2025-01-01 2025-12-26", "2026-01-01 2026-03-10"),
        ("since 2026-11-05", BETWEEN, "2026-11-05 2026-12-26", "2026-11-05 2027-03-10"),
        ("2026-11-05 to 2026-12-26", FROM, "2026-11-05 2026-12-27", "2026-11-05 2026-12-27"),
        ("last 7 days", BETWEEN, "2026-12-19 2026-12-26", "2027-03-03 2027-03-10"),
        ("last 7 days", "d <= '{}' AND d > '{}'", "2026-12-26 2026-12-19", "2027-03-10 2027-03-03"),
        ("last 7 days", "d >= '{}'", "2026-12-19", "2027-03-03"),
        ("last 30 days", FROM, "2026-11-26 2026-12-27", "2027-02-08 2027-03-11"),
        ("yesterday", FROM, "2026-12-25 2026-12-26", "2027-03-09 2027-03-10"),
        ("last month vs the month before", BOTH, "2026-11 2026-10", "2027-02 2027-01"),
        ("last month vs the month before", FROM, "2026-10-01 2026-11-01", "2027-01-01 2027-02-01"),
        ("last month vs October", BOTH, "2026-11 2026-10", "2027-02 2026-10"),
        ("the last 2 months", BOTH, "2026-11 2026-10", "2027-02 2027-01"),
        ("last month", NUMBERS, "2026 11", "2027 2"),
        ("last month", "strftime(d, '%m') = '{}' AND EXTRACT(YEAR FROM d) = {}", "11 2026", "02 2027"),
        ("last month", "{} = month(d::DATE) AND date_part('year', CAST(d AS DATE)) = {}", "11 2026", "2 2027"),
        ("last month", "monthname(d) = '{}' AND order_year = {}", "November 2026", "February 2027"),
        ("last 7 days", "'{}' >= d AND '{}'::DATE < d", "2026-12-26 2026-12-19", "2027-03-10 2027-03-03"),
        ("last month", "d >= '{}' /* not 2019-03-07 */ AND d < '{}'", "2026-11-01 2026-12-01", "2027-02-01 2027-03-01"),
        ("last quarter", "year(d) = {} AND quarter(d) = {}", "2026 3", "2026 4"),
        ("last year", "year(d) = {}", "2025", "2026"),
    ],
)
def test_a_routines_dates_move_together(message, query, then, later):
    assert replayed(message, query.format(*then.split())) == query.format(*later.split())


@pytest.mark.parametrize(
    ("message", "query"),
    [
        ("the past fortnight", BETWEEN.format("2026-12-12", "2026-12-26")),
        ("last month, first half", BETWEEN.format("2026-11-01", "2026-11-15")),
        ("this year, lately", "year(d) = 2026 AND month(d) IN (11, 12)"),
        ("last month and this month", "year(d) = 2026 AND (month(d) = 11 OR month(d) = 12)"),
        ("yesterday", NUMBERS.format(2026, 12) + " AND day(d) = 25"),
    ],
)
def test_dates_that_cannot_all_be_explained_stay_fixed_together(message, query):
    assert (replayed(message, query), len(dates_in({"sql": WHERE + query})) > 1) == (query, True)


def test_the_months_of_last_quarter_are_not_taken_for_the_last_three():
    assert replayed("last quarter", "m = '2026-11'", date(2027, 1, 5)) == "m = '2026-11'"


def test_a_range_follows_one_input_although_its_end_begins_another():
    query, inputs = FROM.format("2026-11-01", "2026-12-01"), {"this month": "2024-05", "last month": "2025-05"}
    assert replayed("this month with last month", query, inputs=inputs) == FROM.format("2025-05-01", "2025-06-01")


@pytest.mark.parametrize("day", [date(2026, 12, 1), date(2026, 12, 31)])
def test_so_far_ends_today_on_whichever_day_it_was_saved(day):
    later = replayed("this month so far", BETWEEN.format("2026-12-01", day), day)
    assert later == BETWEEN.format("2027-03-01", "2027-03-10")


def test_the_dates_in_another_systems_filter_are_found_too():
    assert dates_in({"filter": "year=2026&month=11&since=2026-11-05"})[:2] == ["year 2026", "month 11"]
