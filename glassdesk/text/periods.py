"""Works out relative dates in English, Chinese, Japanese and German: "last month", 上周五, 3日前, "letzte Woche"."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

MAX_PERIODS = 10

Span = tuple[date, date]  # a first and a last day
Earlier = Literal["period", "year"]

_UNITS = {
    "day": "day 天 日 tag tage tagen",
    "week": "week 周 週 週間 星期 礼拜 woche wochen",
    "month": "month 月 monat monate monaten monats",
    "quarter": "quarter 季度 四半期 quartal quartals",
    "year": "year 年 jahr jahre jahren jahres",
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words.split()}
_STEPS = {
    -2: "上上 先々",
    -1: "last previous past 上 先 前 去 昨",
    0: "this current 这 本 今",
    1: "next coming 下 来 翌 明",
    2: "下下 再来",
}
_STEP_OF = {word: step for step, words in _STEPS.items() for word in words.split()}
_GERMAN_STEPS = {"vorletzt": -2, "letzt": -1, "vergangen": -1, "vorig": -1, "dies": 0, "laufend": 0, "nächst": 1}
_STEP_OF |= {f"{stem}e{ending}": step for stem, step in _GERMAN_STEPS.items() for ending in ("", "m", "n", "r", "s")}
_DAYS = {
    -2: "day before yesterday,前天,一昨日,おととい,vorgestern",
    -1: "yesterday,昨天,きのう,gestern",
    0: "today,今天,きょう,heute",
    1: "tomorrow,明天,あした",
    2: "day after tomorrow,后天,明後日,あさって",
}
_DAY_OF = {word: step for step, words in _DAYS.items() for word in words.split(",")}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_HAN_NUMBERS = [*"一二三四五六七八九十", "十一", "十二"]
_NUMBER_OF = {
    **{word: number for number, word in enumerate(_NUMBERS, 1)},
    **{word: number for number, word in enumerate(_HAN_NUMBERS, 1)},
    "a": 1,
    "两": 2,
}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905


def periods_in(text: str, today: date) -> dict[str, str]:
    """Returns each relative date in a text with what it means. A week begins on Monday.

    The meaning is a day, a month or a year in ISO form, or else a first day "to" a last day.
    """
    text = unicodedata.normalize("NFKC", text).lower()
    found: dict[str, str] = {}
    for pattern, resolve in _RULES:
        room = MAX_PERIODS - len(found)
        for match in list(pattern.finditer(text))[:room]:
            found[match[0]] = resolve(match, today)
        text = pattern.sub("|", text)  # A later rule must not read these words again.
    return found


def span_of(text: str, today: date) -> Span | None:
    """Returns the first and last day of a period, or None if the text is no period.

    A period is 2024, 2024-05, 2024-05-03 or a relative date, or one of these "to" another.
    """
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    text = re.sub(r"^(?:this )?(week|month|quarter|year) (?:to date|so far)$", r"this \1 to today", text)
    ends = []
    for part in text.split(" to ", 1):
        absolute = periods_in(part, today).get(part, part)
        ends += absolute.split(" to ")
    try:
        spans = [_span_of_iso(end) for end in ends]
    except (ValueError, OverflowError):
        return None
    first = spans[0][0]
    last = spans[-1][1]
    if first > last:
        return None
    return first, last


def lengths_in(text: str, today: date) -> set[tuple[str, float]]:
    """Returns the length of each relative period in each unit that fits it: "next week" is 7 days, and 1 week."""
    found: set[tuple[str, float]] = set()
    for meaning in periods_in(text, today).values():
        span = span_of(meaning, today)
        if span is None:
            continue
        first, last = span
        days = (last - first).days + 1
        months = months_in(first, last)
        lengths = {"day": days, "week": days / 7, "month": months, "quarter": months / 3, "year": months / 12}
        found |= {(unit, length) for unit, length in lengths.items() if length and length % 1 == 0}
    return found


def months_in(first: date, last: date) -> int:
    """Returns the number of months in a span, or 0 unless it is made of whole months."""
    after = last + timedelta(1)
    if first.day != 1 or after.day != 1:
        return 0
    return (after.year - first.year) * 12 + after.month - first.month


def move_back(span: Span, by: Earlier | None) -> Span:
    """Returns the span of the same length just before this one, or the same span a year before."""
    first, last = span
    if not by:
        return span
    months = months_in(first, last)
    if months:
        back = 12 if by == "year" else months
        return _start_of_month(first, -back), _start_of_month(last, 1 - back) - timedelta(1)
    if by == "year":
        return _subtract_year(first), _subtract_year(last)
    new_last = first - timedelta(1)
    return new_last - (last - first), new_last


def _subtract_year(day: date) -> date:
    if day.month == 2 and day.day == 29:
        day = day.replace(day=28)
    return day.replace(year=day.year - 1)


def _span_of_iso(text: str) -> Span:
    """Returns the first and last day of a year, a month or a day in ISO form. Anything else raises `ValueError`."""
    if not re.fullmatch(r"[12]\d{3}(?:-\d\d?){0,2}", text):
        raise ValueError(text)
    numbers = [int(number) for number in text.split("-")]
    if len(numbers) == 1:
        return date(numbers[0], 1, 1), date(numbers[0], 12, 31)
    if len(numbers) == 2:
        first = date(numbers[0], numbers[1], 1)
        return first, _start_of_month(first, 1) - timedelta(1)
    day = date(*numbers)
    return day, day


def period_of(unit: str, steps: int, today: date) -> str:
    """Returns the day, week, month, quarter or year that is so many steps from today's, as `periods_in` writes it."""
    if unit == "day":
        return str(today + timedelta(steps))
    if unit == "week":
        monday = today + timedelta(7 * steps - today.weekday())
        return f"{monday} to {monday + timedelta(6)}"
    if unit == "month":
        return f"{_start_of_month(today, steps):%Y-%m}"
    if unit == "quarter":
        months_into_quarter = (today.month - 1) % 3
        first = _start_of_month(today, 3 * steps - months_into_quarter)
        return f"{first} to {_start_of_month(first, 3) - timedelta(1)}"
    return str(today.year + steps)


def _start_of_month(day: date, steps: int) -> date:
    """Returns the first day of the month that is so many months from this day's."""
    year, month = divmod(day.year * 12 + day.month - 1 + steps, 12)
    return date(year, month + 1, 1)


def _count_of(match: re.Match[str]) -> int:
    return _NUMBER_OF.get(match["count"]) or int(match["count"])


def _resolve_named_day(match: re.Match[str], today: date) -> str:
    return period_of("day", _DAY_OF[match[0]], today)


def _resolve_step(match: re.Match[str], today: date) -> str:
    """Resolves "last month" or "next year"."""
    if match[0] == "前年":  # This is its meaning in Chinese. In Japanese it needs a context.
        return period_of("year", -2, today)
    return period_of(_UNIT_OF[match["unit"]], _STEP_OF[match["step"]], today)


def _resolve_previous(match: re.Match[str], today: date) -> str:
    return period_of(_UNIT_OF[match["unit"]], -1, today)


def _resolve_before_last(match: re.Match[str], today: date) -> str:
    return period_of(match["unit"], -2, today)


def _resolve_ago(match: re.Match[str], today: date) -> str:
    return period_of(_UNIT_OF[match["unit"]], -_count_of(match), today)


def _resolve_ahead(match: re.Match[str], today: date) -> str:
    return period_of(_UNIT_OF[match["unit"]], _count_of(match), today)


def _resolve_recent(match: re.Match[str], today: date) -> str:
    """Resolves "last 3 weeks". Days and weeks end today, and months are the whole ones before this one."""
    unit = _UNIT_OF[match["unit"]]
    count = _count_of(match)
    if unit == "month":
        return f"{period_of(unit, -count, today)} to {period_of(unit, -1, today)}"
    days = count * 7 if unit == "week" else count
    return f"{today - timedelta(days - 1)} to {today}"


def _resolve_english_weekday(match: re.Match[str], today: date) -> str:
    """Resolves "last Friday" and "next Friday" as the nearest before or after today, and "this Friday" in this week."""
    steps = _STEP_OF[match["step"]]
    ahead = _WEEKDAYS.index(match["weekday"]) - today.weekday()
    if not steps:
        return str(today + timedelta(ahead))
    distance = (steps * ahead - 1) % 7 + 1  # This is 1 to 7 days, so it is never today.
    return str(today + timedelta(steps * distance))


def _resolve_weekday_of_week(match: re.Match[str], today: date) -> str:
    """Resolves a Chinese or Japanese weekday, which is the one in the week that is named."""
    name = match["weekday"]
    place = max("一二三四五六日天".find(name), "月火水木金土日".find(name))
    weekday = min(place, 6)  # Both 日 and 天 are Sunday.
    return str(today + timedelta(7 * _STEP_OF[match["step"]] + weekday - today.weekday()))


def _pattern_for(words: Iterable[str]) -> str:
    """Returns a pattern for any of the words, which tries the longest first."""
    return "|".join(sorted(words, key=len, reverse=True))


_COUNT = rf"(?<![0-9a-z十百.月])(?P<count>[0-9]{{1,3}}|{_pattern_for(_NUMBER_OF)})"
_UNIT = f"(?P<unit>{_pattern_for(_UNIT_OF)})"
_STEP = f"(?<![a-z])(?P<step>{_pattern_for(_STEP_OF)})"
# Chinese and Japanese put a counter word between a number and its unit.
_COUNTER = " ?[个ヶかカケ箇]?"
_RECENT = "(?:last |past |letzten |vergangenen |最近|过去|過去|直近)"
# The rules are tried in this order, and each takes the words that it finds away from those after it.
_RULES = [
    (re.compile(pattern), resolve)
    for pattern, resolve in (
        (rf"(?<![a-z])(?:{_pattern_for(_DAY_OF)})(?![a-z])", _resolve_named_day),
        (rf"{_STEP} (?P<weekday>{'|'.join(_WEEKDAYS)})", _resolve_english_weekday),
        (rf"{_STEP}个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])(?![共下起直])", _resolve_weekday_of_week),
        (rf"{_STEP}週の?(?P<weekday>[月火水木金土日])曜", _resolve_weekday_of_week),
        (
            rf"{_RECENT}{_COUNT}{_COUNTER}(?P<unit>day|week|month|tagen?|wochen|monaten?|天|日|周|週|月)s?",
            _resolve_recent,
        ),
        (rf"{_COUNT}(?: |(?={_COUNTER}[^月])|(?=[个ヶかカケ箇])){_COUNTER}{_UNIT}(?:s? ago|[以之]?前)", _resolve_ago),
        (rf"{_COUNT}(?:(?={_COUNTER}[^月])|(?=[个ヶかカケ箇])){_COUNTER}{_UNIT}[以之]?[后後]", _resolve_ahead),
        (rf"\bin {_COUNT} {_UNIT}s?\b", _resolve_ahead),
        (r"\b(?P<unit>week|month|quarter|year) before last\b", _resolve_before_last),
        (r"\bvor(?P<unit>woche|monat|quartal|jahr)\b", _resolve_previous),
        (rf"{_STEP}(?: (?!day|tag)|一?个|(?![a-z])){_UNIT}(?![a-z])", _resolve_step),
    )
]
