"""Reads numbers that a source spells out, so that the user's "three" or 两个 vouches for a 3 or a 2."""

import re
from decimal import Decimal

from glassdesk.text.figures.mentions import Amount, Mention, Rule
from glassdesk.text.figures.units import CJK_POWERS, UNITS

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: number for number, word in enumerate(f"{_ONES} {_TEENS}".split())}
_ENGLISH |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_FACTORS = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 1_000_000}
_HAN = {digit: number for number, digit in enumerate("零一二三四五六七八九")} | {"两": 2}

_WORD = "|".join([*_ENGLISH, *_FACTORS])
_IN_ENGLISH = rf"(?ai)\b(?=[zotfsendhm])(?:{_WORD})\b(?:(?:[ -]|(?<=hundred) and )(?:{_WORD})\b){{0,8}}"
# Without a unit after it, 一 is mostly part of a word.
_IN_HAN = rf"[一二两三四五六七八九十][零一二两三四五六七八九十百千万]{{0,12}}(?={UNITS['count']}|[元円块天周])"


def _mention_of(match: re.Match[str], terms: list[tuple[int, bool]]) -> Mention:
    """Returns the mention of the terms' total. Each term is a number, and whether it multiplies what precedes it."""
    parts: list[int] = []
    for number, multiplies in terms:
        smaller = 0
        while multiplies and parts and parts[-1] < number:
            smaller += parts.pop()
        parts.append(number * (smaller or 1))
    return Mention(*match.span(), amounts=(Amount(Decimal(sum(parts)), "plain"),))


def _read_english(match: re.Match[str]) -> Mention:
    words = [word for word in re.split("[ -]", match[0].lower()) if word != "and"]
    return _mention_of(match, [(_FACTORS.get(word) or _ENGLISH[word], word in _FACTORS) for word in words])


def _read_han(match: re.Match[str]) -> Mention:
    terms = []
    for sign in match[0]:
        if sign in _HAN:
            terms.append((_HAN[sign], False))
        else:
            terms.append((10 ** CJK_POWERS.get(sign, 1), True))
    return _mention_of(match, terms)


RULES: tuple[Rule, ...] = ((re.compile(_IN_ENGLISH), _read_english), (re.compile(_IN_HAN), _read_han))
