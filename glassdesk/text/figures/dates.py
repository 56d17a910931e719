"""Reads dates, months, quarters and times of day."""

import re
from decimal import Decimal

from glassdesk.text.figures.mentions import END, START, Amount, Fact, Mention, Rule, before

_NAMES = (
    "january jan januar janvier enero",
    "february feb februar février febrero",
    "march mar märz mars marzo",
    "april apr avril abril",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet julio",
    "august aug août agosto",
    "september sep sept septembre septiembre",
    "october oct oktober octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember décembre diciembre",
)
_MONTHS = {name: number for number, names in enumerate(_NAMES, 1) for name in names.split()}
_ERAS = {"令和": 2018, "平成": 1988}
_AFTERNOON = ("p", "下午", "晚上", "傍晚", "午後", "夜")

_FIRST = rf"(?=[0-9]){START}(?<![0-9][.,:/])(?<![A-Za-z]-)"
_Y, _M, _D = "(?P<y>(?:19|2[01])[0-9]{2})", "(?P<m>1[0-2]|0?[1-9])", "(?P<d>3[01]|[12][0-9]|0?[1-9])"
_NAME = rf"(?P<name>(?ai:{'|'.join(sorted(_MONTHS, key=len, reverse=True))}))(?![A-Za-z])"
_NAME_FIRST = rf"(?=[JFMASONDjfmasonde]){START}{_NAME}"
_TH = "(?:st|nd|rd|th|er)?"
_TO = rf"{_TH}[-–](?P<to>[0-3]?[0-9]){_TH}"
_LAST = rf"{END}(?![.,:][0-9]| ?%)"
_CLOCK = r"(?P<h>2[0-4]|[01]?[0-9]):(?P<min>[0-5][0-9])(?::(?P<s>[0-5][0-9])(?:\.[0-9]{1,9})?)?"
_ZONE = "(?:Z|[+-][01][0-9]:?[0-9]{2})?"
_HALF = r"(?P<half>[AaPp])(?:\.[Mm]\.|[Mm])"
_PART = "(?:(?P<part>上午|早上|凌晨|中午|下午|晚上|傍晚|午前|午後|朝|夜) ?)"
_ON = re.compile(r"(?i)\b(?:on|by|from|until|due|since|before|after) \**$")
_WEEKDAY = re.compile(r" ?\([月火水木金土日周]")


def day(year: int | None, month: int | None, number: int | None) -> Fact:
    return ("date", year, month, number)


def _part(match: re.Match[str], name: str) -> int | None:
    return int(match[name]) if name in match.re.groupindex and match[name] else None


def _year(match: re.Match[str]) -> int | None:
    year = _part(match, "y")
    return year + 2000 if year is not None and year < 100 else year


def _dated(match: re.Match[str], *readings: tuple[int | None, int | None, int | None]) -> Mention:
    includes: list[Fact] = []
    implies: list[Fact] = []
    for y, m, d in readings:
        includes += [day(None, m, d), day(None, None, d)] if d else [day(None, m, None)]
        implies += [day(y, m, None), day(None, m, None), day(y, None, None), ("quarter", y, ((m or 0) + 2) // 3)]
    return Mention(*match.span(), tuple(day(*each) for each in readings), (), tuple(includes), tuple(implies))


def _date(match: re.Match[str]) -> Mention | None:
    name, year = match.groupdict().get("name"), _year(match)
    if era := match.groupdict().get("era"):
        year = _ERAS[era] + int(match["of_era"].replace("元", "1"))
    if name in ("may", "march", "mar", "mars") and not year:  # "5 may be late"
        return None
    return _dated(match, (year, _MONTHS[name.lower()] if name else _part(match, "m"), _part(match, "d")))


def _day_range(match: re.Match[str]) -> Mention:
    """A range such as "May 15-17, 2024" is one figure, and a source must have both of its days."""
    year, month = _part(match, "y"), _MONTHS[match["name"].lower()]
    first, last = (_dated(match, (year, month, int(match[end]))) for end in ("d", "to"))
    return first._replace(includes=(*first.includes, *last.facts, *last.includes), needs=last.facts[0])


def _either_order(match: re.Match[str]) -> Mention | None:
    first, second, year = int(match["a"]), int(match["b"]), _year(match)
    orders = [(second, first)] if "." in match[0] else [(first, second), (second, first)]
    readings = [(year, m, d) for m, d in orders if 1 <= m <= 12 and 1 <= d <= 31]
    return _dated(match, *readings) if readings else None


def _without_year(match: re.Match[str]) -> Mention | None:
    """4/5 is more often a score than a day, unless something says otherwise."""
    is_padded = "0" in (match["a"][0], match["b"][0])
    is_day = is_padded or _ON.search(before(match)) or _WEEKDAY.match(match.string, match.end())
    return _either_order(match) if is_day else None


def _quarter(match: re.Match[str]) -> Mention:
    year, quarter = int(match["y"]), int(match["q"])
    implies = (day(year, None, None), ("id", f"Q{quarter}"))
    return Mention(*match.span(), (("quarter", year, quarter),), implies=implies)


def _fiscal_year(match: re.Match[str]) -> Mention:
    year = 2000 + int(match["y"])
    facts = (day(year, None, None),)
    return Mention(*match.span(), facts, (Amount(Decimal(year), "plain"),), includes=facts)


def _time(match: re.Match[str]) -> Mention:
    parts = match.groupdict()
    hour, minute = int(match["h"]), 30 if parts.get("thirty") else _part(match, "min") or 0
    if (half := parts.get("half") or parts.get("part")) and hour <= 12 and half != "中午":
        hour = hour % 12 + 12 * (half.lower() in _AFTERNOON)
    may_be_later = not half and hour < 12 and match["h"][0] != "0" and "y" not in parts  # "2:00 to 3:30 PM"
    facts = tuple(("time", each, minute, _part(match, "s") or None) for each in (hour, hour + 12)[: 1 + may_be_later])
    return Mention(*match.span(), facts, includes=(("time", hour, minute, None),))


def _timestamp(match: re.Match[str]) -> Mention:
    date, time = _dated(match, (int(match["y"]), int(match["m"]), int(match["d"]))), _time(match)
    includes = (*date.facts, *date.includes, *time.facts, *time.includes, date.facts[0] + time.includes[0])
    return Mention(*match.span(), (date.facts[0] + time.facts[0],), (), includes, date.implies)


_RULES = (
    (rf"(?=[12]){START}{_Y}-{_M}-{_D}[T ]{_CLOCK}{_ZONE}{END}(?! ?[AaPp][Mm])", _timestamp),
    (rf"{_FIRST}{_Y}(?P<by>[-/.]){_M}(?P=by){_D}{END}(?!-[0-9]{{1,3}}{END})", _date),
    (rf"{_FIRST}(?P<a>[0-9]{{1,2}})(?P<by>[-/.])(?P<b>[0-9]{{1,2}})(?P=by){_Y}{END}", _either_order),
    (rf"{_FIRST}(?P<a>[0-9]{{1,2}})/(?P<b>[0-9]{{1,2}})/(?P<y>[0-9]{{2}}){END}", _either_order),
    (rf"(?P<era>令和|平成)(?P<of_era>[0-9]{{1,2}}|元)年(?:{_M}月(?:{_D}日)?)?", _date),
    (rf"(?=[0-9])(?<![0-9.])(?:{_Y} ?年 ?)?{_M} ?月(?: ?{_D} ?[日号號]|份)?", _date),
    (rf"{_FIRST}{_D}{_TO} {_NAME}(?:,? {_Y}{END})?", _day_range),
    (rf"{_NAME_FIRST}\.? {_D}{_TO}(?:,? {_Y})?{_LAST}", _day_range),
    (rf"{_FIRST}{_D}{_TH}(?:\.? | of | de |-){_NAME}(?:(?:\.?,? | de |-){_Y}{END}|(?! [0-9]{{1,2}}{_LAST}))", _date),
    (rf"{_NAME_FIRST}\.? (?:the )?{_D}{_TH}(?:,? {_Y})?{_LAST}", _date),
    (rf"{_NAME_FIRST}(?:\.?,? | of | de |-){_Y}{_LAST}", _date),
    (rf"{_NAME_FIRST} '(?P<y>[0-9]{{2}}){END}", _date),
    (rf"{_FIRST}{_Y}[-/](?P<m>1[0-2]|0[1-9]){END}(?!-[0-9A-Za-z])", _date),
    (rf"{_FIRST}{_M}/{_Y}{END}", _date),
    (rf"{_FIRST}(?P<a>[0-9]{{1,2}})/(?P<b>[0-9]{{1,2}}){END}", _without_year),
    (rf"Q(?<![0-9A-Za-z]Q)(?P<q>[1-4])(?:[ /-]| of ){_Y}{END}", _quarter),
    (rf"{_FIRST}{_Y}(?:[ 年-]?Q|年第?(?=.[季四]))(?P<q>[1-4])(?:季度|四半期|{END})", _quarter),
    (rf"FY(?<![0-9A-Za-z]FY) ?(?:20)?(?P<y>[0-9]{{2}}){END}(?!-)", _fiscal_year),
    (rf"{_PART}?(?=[0-9]){START}(?<![0-9][.:]){_CLOCK}(?: ?{_HALF}|Z)?{END}", _time),
    (rf"(?=[0-9]){START}(?<![0-9][.,])(?P<h>1[0-2]|0?[1-9]) ?{_HALF}{END}", _time),
    (
        rf"{_PART}?(?<![0-9.])(?P<h>2[0-4]|[01]?[0-9]) ?(?:[時时](?![間间])|点(?(part)|(?=半|整| ?[0-9]{{1,2}} ?分)))"
        r"(?:(?P<thirty>半)| ?(?P<min>[0-5]?[0-9]) ?分(?: ?(?P<s>[0-5]?[0-9]) ?秒)?)?",
        _time,
    ),
)
RULES: tuple[Rule, ...] = tuple((re.compile(pattern), meaning) for pattern, meaning in _RULES)
