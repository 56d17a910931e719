"""Reads dates and times as people write them, by their shapes: "31.01.2024" has the shape "99.99.9999"."""

import re
from collections.abc import Iterable
from functools import cache

# Whole numbers between these ends may be dates.
SPREADSHEET_DAYS = (20_000, 80_000)
DIGITS_OF_DAYS = (1900_01_01, 2100_01_01)

_MONTH = r"(?P<month>[^\W\d_]{3,12})"
_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "ru")
_ENGLISH = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# In a format, <1> and <2> stand for the day and the month, in whichever order, and [März] for that very word.
_DATES = [
    (r"9999(?P<gap>[-/.])99?(?P=gap)99?", "%Y{gap}%m{gap}%d"),
    (r"9999年99?月99?日", "%Y年%m月%d日"),
    (r"99?(?P<gap>[-/.])99?(?P=gap)(?P<year>9999)", "<1>{gap}<2>{gap}{year}"),
    (r"(?:99?(?=[-/])|99(?=\.99))(?P<gap>[-/.])99?(?P=gap)(?P<year>99)", "<1>{gap}<2>{gap}{year}"),
    (
        rf"99?(?P<first>\.? |[-./]| de ){_MONTH}(?P<gap>\.?,? |\.?-|[./]| de )(?P<year>9999|99)",
        "%d{first}{month}{gap}{year}",
    ),
    (rf"{_MONTH}(?P<first>\.? )99?(?P<gap>,? )(?P<year>9999)", "{month}{first}%d{gap}{year}"),
]
_TIME = (
    r"(?:(?P<lead>T|,? +)99?:99(?P<seconds>:99(?P<fraction>\.9{1,6})?)?"
    r"(?P<half> ?[AP]M)?(?P<zone> ?(?:Z|UTC|[-+]99(?::?99)?))?)?"
)
_FORMS = [(re.compile(date + _TIME, re.IGNORECASE), written) for date, written in _DATES]


def format_of(shape: str) -> str | None:
    """Returns the format in which values of this shape are written, or None if they are no dates."""
    shape = shape.replace("0", "9")
    for form, written in _FORMS:
        found = form.fullmatch(shape)
        if not found:
            continue
        parts = found.groupdict("")
        month = parts.get("month")
        if month and month.lower() not in _load_month_names():
            return None
        parts["month"] = f"[{month}]"
        parts["year"] = "%y" if parts.get("year") == "99" else "%Y"
        return written.format(**parts) + _time_format_of(parts)
    return None


def is_like_date(shape: str) -> bool:
    """Says whether a shape holds a date, even with a month in an unknown language, or with a weekday or other words."""
    day = r"(?<!\d)\d\d?(?:\.|st|nd|rd|th|er)?"
    month = r"[^\W\d]{3,12}\.?"
    return bool(re.search(rf"(?:{day} {month},?|{month} {day},) \d{{4}}(?!\d)", shape))


def is_month(word: str) -> bool:
    return word.lower() in _load_month_names()


@cache
def _load_month_names() -> dict[str, str]:
    """Returns the English abbreviation for each name and abbreviation that means only one month."""
    from babel import Locale

    meanings: dict[str, set[str]] = {"mrz": {"Mar"}}
    for language in _LANGUAGES:
        names = Locale.parse(language).months["format"]
        for number, name in (*names["wide"].items(), *names["abbreviated"].items()):
            for word in (name.lower().rstrip("."), name.lower()[:3]):
                meanings.setdefault(word, set()).add(_ENGLISH[number - 1])
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}


def _time_format_of(parts: dict[str, str]) -> str:
    if not parts["lead"]:
        return ""
    clock = "%I:%M" if parts["half"] else "%H:%M"
    if parts["seconds"]:
        clock += ":%S"
    if parts["fraction"]:
        clock += ".%f"
    half = re.sub("(?i)[AP]M", "%p", parts["half"])
    zone = re.sub(r"[-+].*", "%z", parts["zone"])
    return parts["lead"] + clock + half + zone


def has_order(formats: Iterable[str]) -> bool:
    """Says whether any format leaves it open if the day or the month stands first."""
    return any("<1>" in each for each in formats)


def conversion_of(cell: str, formats: Iterable[str], day_first: bool) -> str:
    """Returns the SQL that makes a TIMESTAMP of a cell."""
    first, second = ("%d", "%m") if day_first else ("%m", "%d")
    settled = {each.replace("<1>", first).replace("<2>", second) for each in formats}
    # Short years come first, since %Y would also take 24 for a year.
    ordered = sorted(settled, key=lambda each: "%Y" in each)
    # They are tried one by one. Given a list, DuckDB carries an offset over from one value to the next.
    attempts = ", ".join(_sql_to_parse(cell, each) for each in ordered)
    return f"coalesce({attempts})"


def _sql_to_parse(cell: str, written: str) -> str:
    """Returns the SQL that reads a cell in one format. A month's name is first put into English."""
    month = re.search(r"\[(.+)]", written)
    if not month:
        return f"try_strptime({cell}, '{written}')::TIMESTAMP"
    name = month[1]
    in_english = f"replace({cell}, '{name}', '{_load_month_names()[name.lower()]}')"
    parsed = _sql_to_parse(in_english, written.replace(month[0], "%b"))
    return f"CASE WHEN contains({cell}, '{name}') THEN {parsed} END"


def conversion_of_numbers(number: str, least: float, most: float) -> str | None:
    """Returns the SQL that makes a TIMESTAMP of a number, if all lie among a spreadsheet's days or are as 20240131."""
    if SPREADSHEET_DAYS[0] <= least and most <= SPREADSHEET_DAYS[1]:
        return f"TIMESTAMP '1899-12-30' + to_seconds(round({number} * 86400))"
    if DIGITS_OF_DAYS[0] <= least and most <= DIGITS_OF_DAYS[1]:
        return f"try_strptime({number}::BIGINT::VARCHAR, '%Y%m%d')"
    return None
