"""Dates and times as people write them, judged by their shapes: "31.01.2024" has the shape "99.99.9999"."""

import re
from collections.abc import Iterable
from functools import cache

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
    shape = shape.replace("0", "9")
    for form, written in _FORMS:
        if found := form.fullmatch(shape):
            parts = found.groupdict("")
            parts |= {"year": "%y" if parts.get("year") == "99" else "%Y"}
            if (month := parts.get("month")) and month.lower() not in _months():
                return None
            parts |= {"month": f"[{month}]"}
            return written.format(**parts) + _time_format(parts)
    return None


def is_like_one(shape: str) -> bool:
    """Also with a month in an unknown language, or with more words, such as a weekday."""
    day, month = r"(?<!\d)\d\d?(?:\.|st|nd|rd|th|er)?", r"[^\W\d]{3,12}\.?"
    return bool(re.search(rf"(?:{day} {month},?|{month} {day},) \d{{4}}(?!\d)", shape))


@cache
def _months() -> dict[str, str]:
    """The English for each name and abbreviation that means only one month."""
    from babel import Locale

    meanings: dict[str, set[str]] = {"mrz": {"Mar"}}
    for names in (Locale.parse(language).months["format"] for language in _LANGUAGES):
        for number, name in (*names["wide"].items(), *names["abbreviated"].items()):
            for word in (name.lower().rstrip("."), name.lower()[:3]):
                meanings.setdefault(word, set()).add(_ENGLISH[number - 1])
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}


def _time_format(parts: dict[str, str]) -> str:
    if not parts["lead"]:
        return ""
    clock = ("%I" if parts["half"] else "%H") + ":%M" + ":%S" * bool(parts["seconds"]) + ".%f" * bool(parts["fraction"])
    return parts["lead"] + clock + re.sub("(?i)[AP]M", "%p", parts["half"]) + re.sub(r"[-+].*", "%z", parts["zone"])


def has_order(formats: Iterable[str]) -> bool:
    return any("<1>" in each for each in formats)


def conversion(cell: str, formats: Iterable[str], day_first: bool) -> str:
    """The SQL that makes a TIMESTAMP of it. Short years come first, since %Y would also take 24 for a year."""
    first, second = ("%d", "%m") if day_first else ("%m", "%d")
    ordered = sorted({each.replace("<1>", first).replace("<2>", second) for each in formats}, key=lambda f: "%Y" in f)
    # One by one: given a list, DuckDB carries an offset over from one value to the next.
    return "coalesce(" + ", ".join(_parsed(cell, each) for each in ordered) + ")"


def _parsed(cell: str, written: str) -> str:
    if not (month := re.search(r"\[(.+)]", written)):
        return f"try_strptime({cell}, '{written}')::TIMESTAMP"
    english = f"replace({cell}, '{month[1]}', '{_months()[month[1].lower()]}')"
    return f"CASE WHEN contains({cell}, '{month[1]}') THEN {_parsed(english, written.replace(month[0], '%b'))} END"


def of_whole_numbers(number: str, least: float, most: float) -> str | None:
    if 20_000 <= least <= most <= 80_000:
        return f"TIMESTAMP '1899-12-30' + to_seconds(round({number} * 86400))"
    return f"try_strptime({number}::BIGINT::VARCHAR, '%Y%m%d')" if 1900_01_01 <= least <= most <= 2100_01_01 else None
