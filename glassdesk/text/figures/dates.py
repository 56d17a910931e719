"""Reads dates, months, quarters and times of day."""

import re
from decimal import Decimal

from glassdesk.text.figures.mentions import END, START, Amount, Fact, Mention, Rule, text_before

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
_Y = "(?P<y>(?:19|2[01])[0-9]{2})"
_M = "(?P<m>1[0-2]|0?[1-9])"
_D = "(?P<d>3[01]|[12][0-9]|0?[1-9])"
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


def date_fact(year: int | None, month: int | None, day: int | None) -> Fact:
    """Returns the fact of a date, of which any part may be unknown."""
    return ("date", year, month, day)


def _number_of(match: re.Match[str], group: str) -> int | None:
    if group in match.re.groupindex and match[group]:
        return int(match[group])
    return None


def _year_of(match: re.Match[str]) -> int | None:
    year = _number_of(match, "y")
    if year is not None and year < 100:
        return year + 2000
    return year


def _mention_of(match: re.Match[str], *readings: tuple[int | None, int | None, int | None]) -> Mention:
    """Returns the mention of a date. Each reading is a year, a month and a day."""
    includes: list[Fact] = []
    implies: list[Fact] = []
    for year, month, day in readings:
        if day:
            includes += [date_fact(None, month, day), date_fact(None, None, day)]
        else:
            includes.append(date_fact(None, month, None))
        quarter = ((month or 0) + 2) // 3
        implies += [date_fact(year, month, None), date_fact(None, month, None), date_fact(year, None, None)]
        implies.append(("quarter", year, quarter))
    facts = tuple(date_fact(*reading) for reading in readings)
    return Mention(*match.span(), facts, includes=tuple(includes), implies=tuple(implies))


def _read_date(match: re.Match[str]) -> Mention | None:
    groups = match.groupdict()
    name = groups.get("name")
    era = groups.get("era")
    year = _year_of(match)
    if era:
        year = _ERAS[era] + int(match["of_era"].replace("元", "1"))
    if name in ("may", "march", "mar", "mars") and not year:  # as in "5 may be late"
        return None
    month = _MONTHS[name.lower()] if name else _number_of(match, "m")
    return _mention_of(match, (year, month, _number_of(match, "d")))


def _read_day_range(match: re.Match[str]) -> Mention:
    """Reads a range such as "May 15-17, 2024". It is one figure, and a source must have both of its days."""
    year = _number_of(match, "y")
    month = _MONTHS[match["name"].lower()]
    first = _mention_of(match, (year, month, int(match["d"])))
    last = _mention_of(match, (year, month, int(match["to"])))
    return first._replace(includes=(*first.includes, *last.facts, *last.includes), needs=last.facts[0])


def _read_either_order(match: re.Match[str]) -> Mention | None:
    """Reads a date whose day or month may come first. With dots, the day does."""
    first, second = int(match["a"]), int(match["b"])
    year = _year_of(match)
    orders = [(first, second), (second, first)]
    if "." in match[0]:
        orders = [(second, first)]
    readings = [(year, month, day) for month, day in orders if 1 <= month <= 12 and 1 <= day <= 31]
    if not readings:
        return None
    return _mention_of(match, *readings)


def _read_without_year(match: re.Match[str]) -> Mention | None:
    """Reads 4/5 as a day only if something says that it is one, since it is more often a score."""
    is_padded = "0" in (match["a"][0], match["b"][0])
    if is_padded or _ON.search(text_before(match)) or _WEEKDAY.match(match.string, match.end()):
        return _read_either_order(match)
    return None


def _read_quarter(match: re.Match[str]) -> Mention:
    year = int(match["y"])
    quarter = int(match["q"])
    implies = (date_fact(year, None, None), ("id", f"Q{quarter}"))
    return Mention(*match.span(), (("quarter", year, quarter),), implies=implies)


def _read_fiscal_year(match: re.Match[str]) -> Mention:
    year = 2000 + int(match["y"])
    facts = (date_fact(year, None, None),)
    return Mention(*match.span(), facts, (Amount(Decimal(year), "plain"),), includes=facts)


def _read_time(match: re.Match[str]) -> Mention:
    groups = match.groupdict()
    hour = int(match["h"])
    minute = _number_of(match, "min") or 0
    if groups.get("thirty"):
        minute = 30
    second = _number_of(match, "s") or None
    part_of_day = groups.get("half") or groups.get("part")
    if part_of_day and hour <= 12 and part_of_day != "中午":
        hour %= 12
        if part_of_day.lower() in _AFTERNOON:
            hour += 12
    facts: list[Fact] = [("time", hour, minute, second)]
    # The 2:00 of "2:00 to 3:30 PM" is in the afternoon, though it does not say so.
    may_be_later = not part_of_day and hour < 12 and match["h"][0] != "0" and "y" not in groups
    if may_be_later:
        facts.append(("time", hour + 12, minute, second))
    return Mention(*match.span(), tuple(facts), includes=(("time", hour, minute, None),))


def _read_timestamp(match: re.Match[str]) -> Mention:
    date = _mention_of(match, (int(match["y"]), int(match["m"]), int(match["d"])))
    time = _read_time(match)
    to_the_second = date.facts[0] + time.facts[0]
    to_the_minute = date.facts[0] + time.includes[0]
    includes = (*date.facts, *date.includes, *time.facts, *time.includes, to_the_minute)
    return Mention(*match.span(), (to_the_second,), includes=includes, implies=date.implies)


# The order counts, since what one rule has taken is hidden from the next.
_RULES = (
    (rf"(?=[12]){START}{_Y}-{_M}-{_D}[T ]{_CLOCK}{_ZONE}{END}(?! ?[AaPp][Mm])", _read_timestamp),
    (rf"{_FIRST}{_Y}(?P<by>[-/.]){_M}(?P=by){_D}{END}(?!-[0-9]{{1,3}}{END})", _read_date),
    (rf"{_FIRST}(?P<a>[0-9]{{1,2}})(?P<by>[-/.])(?P<b>[0-9]{{1,2}})(?P=by){_Y}{END}", _read_either_order),
    (rf"{_FIRST}(?P<a>[0-9]{{1,2}})/(?P<b>[0-9]{{1,2}})/(?P<y>[0-9]{{2}}){END}", _read_either_order),
    (rf"(?P<era>令和|平成)(?P<of_era>[0-9]{{1,2}}|元)年(?:{_M}月(?:{_D}日)?)?", _read_date),
    (rf"(?=[0-9])(?<![0-9.])(?:{_Y} ?年 ?)?{_M} ?月(?: ?{_D} ?[日号號]|份)?", _read_date),
    (rf"{_FIRST}{_D}{_TO} {_NAME}(?:,? {_Y}{END})?", _read_day_range),
    (rf"{_NAME_FIRST}\.? {_D}{_TO}(?:,? {_Y})?{_LAST}", _read_day_range),
    (
        rf"{_FIRST}{_D}{_TH}(?:\.? | of | de |-){_NAME}(?:(?:\.?,? | de |-){_Y}{END}|(?! [0-9]{{1,2}}{_LAST}))",
        _read_date,
    ),
    (rf"{_NAME_FIRST}\.? (?:the )?{_D}{_TH}(?:,? {_Y})?{_LAST}", _read_date),
    (rf"{_NAME_FIRST}(?:\.?,? | of | de |-){_Y}{_LAST}", _read_date),
    (rf"{_NAME_FIRST} '(?P<y>[0-9]{{2}}){END}", _read_date),
    (rf"{_FIRST}{_Y}[-/](?P<m>1[0-2]|0[1-9]){END}(?!-[0-9A-Za-z])", _read_date),
    (rf"{_FIRST}{_M}/{_Y}{END}", _read_date),
    (rf"{_FIRST}(?P<a>[0-9]{{1,2}})/(?P<b>[0-9]{{1,2}}){END}", _read_without_year),
    (rf"Q(?<![0-9A-Za-z]Q)(?P<q>[1-4])(?:[ /-]| of ){_Y}{END}", _read_quarter),
    (rf"{_FIRST}{_Y}(?:[ 年-]?Q|年第?(?=.[季四]))(?P<q>[1-4])(?:季度|四半期|{END})", _read_quarter),
    (rf"FY(?<![0-9A-Za-z]FY) ?(?:20)?(?P<y>[0-9]{{2}}){END}(?!-)", _read_fiscal_year),
    (rf"{_PART}?(?=[0-9]){START}(?<![0-9][.:]){_CLOCK}(?: ?{_HALF}|Z)?{END}", _read_time),
    (rf"(?=[0-9]){START}(?<![0-9][.,])(?P<h>1[0-2]|0?[1-9]) ?{_HALF}{END}", _read_time),
    (
        rf"{_PART}?(?<![0-9.])(?P<h>2[0-4]|[01]?[0-9]) ?(?:[時时](?![間间])|点(?(part)|(?=半|整| ?[0-9]{{1,2}} ?分)))"
        r"(?:(?P<thirty>半)| ?(?P<min>[0-5]?[0-9]) ?分(?: ?(?P<s>[0-5]?[0-9]) ?秒)?)?",
        _read_time,
    ),
)
RULES: tuple[Rule, ...] = tuple((re.compile(pattern), read_match) for pattern, read_match in _RULES)
