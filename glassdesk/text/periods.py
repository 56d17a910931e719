"""Works out relative dates in English, Chinese and Japanese: "last month", 上周五, 3日前."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from typing import Literal

MAX_PERIODS = 10

Span = tuple[date, date]  # a first and a last day
Earlier = Literal["period", "year"]

_UNITS = {
    "day": "day 天 日",
    "week": "week 周 週 週間 星期 礼拜",
    "month": "month 月",
    "quarter": "quarter 季度 四半期",
    "year": "year 年",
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
_DAYS = {
    -2: "day before yesterday,前天,一昨日,おととい",
    -1: "yesterday,昨天,きのう",
    0: "today,今天,きょう",
    1: "tomorrow,明天,あした",
    2: "day after tomorrow,后天,明後日,あさって",
}
_DAY_OF = {word: step for step, words in _DAYS.items() for word in words.split(",")}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_HAN_NUMBERS = [*"一二三四五六七八九十", "十一", "十二"]
_NUMBER_OF = {word: n for words in (_NUMBERS, _HAN_NUMBERS) for n, word in enumerate(words, 1)} | {"a": 1, "两": 2}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905


def periods_in(text: str, today: date) -> dict[str, str]:
    """Each expression with its day, month or year, or else its first and last day. A week begins on Monday."""
    text, found = unicodedata.normalize("NFKC", text).lower(), dict[str, str]()
    for pattern, meaning in _RULES:
        for match in list(pattern.finditer(text))[: MAX_PERIODS - len(found)]:
            found[match[0]] = meaning(match, today)
        text = pattern.sub("|", text)
    return found


def span_of(text: str, today: date) -> Span | None:
    """Of 2024, 2024-05, 2024-05-03 or a relative date, or of one of these "to" another."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    text = re.sub(r"^(?:this )?(week|month|quarter|year) (?:to date|so far)$", r"this \1 to today", text)
    ends = [end for part in text.split(" to ", 1) for end in periods_in(part, today).get(part, part).split(" to ")]
    try:
        spans = [_days_of(end) for end in ends]
    except (ValueError, OverflowError):
        return None
    return (spans[0][0], spans[-1][1]) if spans[0][0] <= spans[-1][1] else None


def lengths_in(text: str, today: date) -> set[tuple[str, float]]:
    """How long each relative period is, in each unit: "next week" is 7 days, and 1 week."""
    found = set[tuple[str, float]]()
    for first, last in filter(None, (span_of(each, today) for each in periods_in(text, today).values())):
        days, months = (last - first).days + 1, months_in(first, last)
        lengths = {"day": days, "week": days / 7, "month": months, "quarter": months / 3, "year": months / 12}
        found |= {(unit, length) for unit, length in lengths.items() if length and length % 1 == 0}
    return found


def months_in(first: date, last: date) -> int:
    """0 unless the span is whole months."""
    after = last + timedelta(1)
    return (after.year - first.year) * 12 + after.month - first.month if first.day == after.day == 1 else 0


def moved(span: Span, by: Earlier | None) -> Span:
    """The span before it that is as long, or the same span a year before."""
    first, last = span
    if not by:
        return span
    if months := months_in(first, last):
        back = 12 if by == "year" else months
        return _month(first, -back), _month(last, 1 - back) - timedelta(1)
    if by == "year":
        return _year_before(first), _year_before(last)
    return first - (last - first) - timedelta(1), first - timedelta(1)


def _year_before(day: date) -> date:
    return day.replace(year=day.year - 1, day=min(day.day, 28) if day.month == 2 else day.day)


def _days_of(text: str) -> tuple[date, date]:
    if not re.fullmatch(r"[12]\d{3}(?:-\d\d?){0,2}", text):
        raise ValueError(text)
    year, *rest = map(int, text.split("-"))
    first = date(year, *[*rest, 1, 1][:2])
    return first, first if rest[1:] else _month(first, 1 if rest else 12) - timedelta(1)


def period(unit: str, steps: int, today: date) -> str:
    if unit == "day":
        return str(today + timedelta(steps))
    if unit == "week":
        return f"{(monday := today + timedelta(7 * steps - today.weekday()))} to {monday + timedelta(6)}"
    if unit == "month":
        return f"{_month(today, steps):%Y-%m}"
    if unit == "quarter":
        first = _month(today, 3 * steps - (today.month - 1) % 3)
        return f"{first} to {_month(first, 3) - timedelta(1)}"
    return str(today.year + steps)


def _month(today: date, steps: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + steps, 12)
    return date(year, month + 1, 1)


def _count(match: re.Match[str]) -> int:
    return _NUMBER_OF.get(match["count"]) or int(match["count"])


def _next_to(match: re.Match[str], today: date) -> str:
    steps = -2 if match[0] == "前年" else _STEP_OF[match["step"]]  # as in Chinese; in Japanese it needs a context
    return period(_UNIT_OF[match["unit"]], steps, today)


def _away(sign: int) -> Callable[[re.Match[str], date], str]:
    return lambda match, today: period(_UNIT_OF[match["unit"]], sign * _count(match), today)


def _lately(match: re.Match[str], today: date) -> str:
    unit, count = _UNIT_OF[match["unit"]], _count(match)
    if unit == "month":
        return f"{period(unit, -count, today)} to {period(unit, -1, today)}"
    return f"{today - timedelta(count * (7 if unit == 'week' else 1) - 1)} to {today}"


def _weekday(match: re.Match[str], today: date) -> str:
    """In English the nearest one before or after today. In Chinese and Japanese, the one in that week."""
    name, steps = match["weekday"], _STEP_OF[match["step"]]
    if name in _WEEKDAYS:
        ahead = _WEEKDAYS.index(name) - today.weekday()
        return str(today + timedelta(steps * ((steps * ahead - 1) % 7 + 1) if steps else ahead))
    place = max("一二三四五六日天".find(name), "月火水木金土日".find(name))
    return str(today + timedelta(7 * steps + min(place, 6) - today.weekday()))


def _any(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_COUNT = rf"(?<![0-9a-z十百.月])(?P<count>[0-9]{{1,3}}|{_any(_NUMBER_OF)})"
_UNIT, _STEP = f"(?P<unit>{_any(_UNIT_OF)})", f"(?<![a-z])(?P<step>{_any(_STEP_OF)})"
_PIECE = " ?[个ヶかカケ箇]?"
_RULES = [
    (re.compile(pattern), meaning)
    for pattern, meaning in (
        (rf"(?<![a-z])(?:{_any(_DAY_OF)})(?![a-z])", lambda match, today: period("day", _DAY_OF[match[0]], today)),
        (rf"{_STEP} (?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
        (rf"{_STEP}个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])(?![共下起直])", _weekday),
        (rf"{_STEP}週の?(?P<weekday>[月火水木金土日])曜", _weekday),
        (rf"(?:last |past |最近|过去|過去|直近){_COUNT}{_PIECE}(?P<unit>day|week|month|天|日|周|週|月)s?", _lately),
        (rf"{_COUNT}(?: |(?={_PIECE}[^月])|(?=[个ヶかカケ箇])){_PIECE}{_UNIT}(?:s? ago|[以之]?前)", _away(-1)),
        (rf"{_COUNT}(?:(?={_PIECE}[^月])|(?=[个ヶかカケ箇])){_PIECE}{_UNIT}[以之]?[后後]", _away(1)),
        (rf"\bin {_COUNT} {_UNIT}s?\b", _away(1)),
        (r"\b(?P<unit>week|month|quarter|year) before last\b", lambda match, today: period(match["unit"], -2, today)),
        (rf"{_STEP}(?: (?!day)|一?个|(?![a-z])){_UNIT}(?![a-z])", _next_to),
    )
]
