from datetime import date

import pytest

from glassdesk.core.periods import periods_in

TODAY = date(2025, 1, 15)  # a Wednesday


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
