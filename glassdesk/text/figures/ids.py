"""Reads ids: order numbers, UUIDs, versions, phone numbers and whatever else is a string and not a quantity."""

import re

from glassdesk.text.figures.mentions import END, START, Fact, Mention, Rule
from glassdesk.text.figures.units import CURRENCY_CODES

_WORD = rf"{START}(?=[A-Za-z_-]{{0,40}}+[0-9])[0-9A-Za-z]++(?:[-_][0-9A-Za-z]++|(?<=[0-9])\.[0-9]++)*+"
_WITH_SLASHES = rf"{START}[A-Z]{{2,6}}(?:/[0-9][0-9-]{{0,11}}){{2,4}}{END}"
_PHONE = rf"(?:\+[0-9]{{1,3}}[ -]\(?[0-9]{{1,4}}\)?|\([0-9]{{3}}\))(?:[ -][0-9]{{2,8}}){{2,4}}{END}"
_UNIT = rf"(?:{CURRENCY_CODES}|[KMGT]B|[KMBCFLVWX]|[A-Z]?[a-z][A-Za-z]{{0,6}})?"
_QUANTITY = re.compile(
    rf"(?:{CURRENCY_CODES}|Rs|x|(?i:top|mid|pre|post|early|late|under|over)-)?"
    rf"[0-9.]++{_UNIT}(?:[-x][0-9.]++{_UNIT})?(?:-[A-Za-z]++)*+"
)
_DIGITS_ONLY = re.compile(r"0[0-9]{2,}|[0-9]+-0[0-9]+|[0-9]{3}-[0-9]{4}(?<!00)|[0-9]{16,}")
_DOTTED = re.compile(r"[0-9]+(?:\.[0-9]+){2,}")
_GROUPED = re.compile(r"[0-9]{1,3}(?:\.[0-9]{3})+")
_NAME = re.compile(r"[23]D|[345]G|2FA|3PL|[BCDP]2[BCP]|CO2|(?i:covid|utf|gpt|sha|utc|gmt)-?[0-9.]+o?")
_SHORT = re.compile(r"[A-Za-z]+[0-9][A-Za-z]*|[a-z]+(?:_[0-9a-z]{1,12})*_[0-9]{1,2}[a-z]+")
_TAIL = re.compile(r"(?<![0-9.])[0-9]{1,15}$")
_GROUP = re.compile(r"[0-9](?:[, '][0-9]{3}(?![0-9])|,[0-9]{1,2}-)")
# Ids are compared without a version's v, a hyphen beside a letter, and the hyphens of a phone number.
# The second hyphen of A-1-23 stays.
_OPTIONAL_SIGNS = re.compile(r"^V(?=[0-9]+\.)|(?<=[A-Z])-|-(?=[A-Z])|(?<=[0-9]{2})-(?=[0-9]{3})")
_LONGEST = 128


def _is_id(word: str) -> bool:
    if _DOTTED.fullmatch(word):
        return not _GROUPED.fullmatch(word)
    return bool(_DIGITS_ONLY.fullmatch(word)) or not _QUANTITY.fullmatch(word)


def _read_word(match: re.Match[str]) -> Mention | None:
    word = match[0]
    if len(word) > _LONGEST or _NAME.fullmatch(word):
        return Mention(*match.span(), doubtful=True)
    if not _is_id(word) or _continues_a_number(match):
        return None
    implies: tuple[Fact, ...] = ()
    tail = _TAIL.search(word)
    if tail:  # An answer may call ORD-1042 "order 1042".
        implies = (("tail", int(tail[0])),)
    fact = ("id", _OPTIONAL_SIGNS.sub("", word.upper()))
    return Mention(*match.span(), (fact,), implies=implies, doubtful=bool(_SHORT.fullmatch(word)))


def _continues_a_number(match: re.Match[str]) -> bool:
    """Tells whether a word is part of a number. The 000 of 128,000 and the 000-2 of 1,000-2,000 look like ids."""
    start = match.start()
    return start > 1 and bool(_GROUP.match(match.string, start - 2))


def _read_phone(match: re.Match[str]) -> Mention:
    return Mention(*match.span(), (("id", re.sub("[^0-9]", "", match[0])),))


RULES: tuple[Rule, ...] = (
    (re.compile(_PHONE), _read_phone),
    (re.compile(_WITH_SLASHES), _read_word),
    (re.compile(_WORD), _read_word),
)
