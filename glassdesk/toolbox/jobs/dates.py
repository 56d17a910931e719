"""Dates and times as people write them, judged by their shapes: "31.01.2024" has the shape "99.99.9999"."""

import re
from collections.abc import Iterable

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"(?P<month>(?:{_MONTHS})[a-z]{{0,6}})"
# In a format, <1> and <2> stand for the day and the month, in whichever order.
_DATES = [
    (r"9999(?P<gap>[-/.])99?(?P=gap)99?", "%Y{gap}%m{gap}%d"),
    (r"9999年99?月99?日", "%Y年%m月%d日"),
    (r"99?(?P<gap>[-/.])99?(?P=gap)(?P<year>9999)", "<1>{gap}<2>{gap}{year}"),
    (r"(?:99?(?=[-/])|99(?=\.99))(?P<gap>[-/.])99?(?P=gap)(?P<year>99)", "<1>{gap}<2>{gap}{year}"),
    (rf"99?(?P<first>\.? |-){_MONTH}(?P<gap>\.?,? |-)(?P<year>9999|99)", "%d{first}{month}{gap}{year}"),
    (rf"{_MONTH}(?P<first>\.? )99?(?P<gap>,? )(?P<year>9999)", "{month}{first}%d{gap}{year}"),
]
_TIME = (
    r"(?:(?P<lead>T|,? )99?:99(?P<seconds>:99(?P<fraction>\.9{1,6})?)?"
    r"(?P<half> ?[AP]M)?(?P<zone> ?(?:Z|UTC|[-+]99(?::?99)?))?)?"
)
_FORMS = [(re.compile(date + _TIME, re.IGNORECASE), written) for date, written in _DATES]

# Of a column whose whole numbers may be a spreadsheet's days, or dates with no marks.
NAMES = re.compile(r"(?:^|_)(?:date|datum|fecha|day)(?:_|$)|_(?:at|on)$|日期|日付")


def format_of(shape: str) -> str | None:
    shape = shape.replace("0", "9")
    for form, written in _FORMS:
        if found := form.fullmatch(shape):
            parts = found.groupdict("")
            parts |= {"year": "%y" if parts.get("year") == "99" else "%Y"}
            parts |= {"month": "%b" if len(parts.get("month", "")) == 3 else "%B"}
            return written.format(**parts) + _time_format(parts)
    return None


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
    return "coalesce(" + ", ".join(f"try_strptime({cell}, '{each}')::TIMESTAMP" for each in ordered) + ")"


def of_whole_numbers(number: str, least: float, most: float) -> str | None:
    if 20_000 <= least <= most <= 80_000:
        return f"TIMESTAMP '1899-12-30' + to_seconds(round({number} * 86400))"
    return f"try_strptime({number}::BIGINT::VARCHAR, '%Y%m%d')" if 1900_01_01 <= least <= most <= 2100_01_01 else None
