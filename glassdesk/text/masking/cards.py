"""Tells card numbers from ids. One id in ten has a valid check digit by chance, so that alone proves little."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import regex
from stdnum import luhn

from glassdesk.text.masking.names import words_of
from glassdesk.text.masking.scanning import search_all

_GAP = "[ \u00a0\u202f\u3000－-]?"
_DIGIT = "[0-9０-９]"
HINT = f"{_DIGIT}{{4}}{_GAP}{_DIGIT}{{4}}{_DIGIT}*{_GAP}{_DIGIT}{{3}}"
_NUMBER = regex.compile(
    r"(?<![\dA-Za-z_])(?<![\dA-Za-z][.-])"
    rf"(?:\d{{4}}(?P<gap>{_GAP})\d{{4}}(?P=gap)\d{{4}}(?P=gap)\d{{4}}(?:(?P=gap)\d{{3}})?"
    rf"|\d{{4}}(?P<gap>{_GAP})\d{{6}}(?P=gap)\d{{4,5}}|\d{{13}})"
    r"(?P<fraction>\.0)?(?![\dA-Za-z_]|[.-]\d)"
)
# These are the networks' first digits and lengths.
_ISSUED = re.compile(r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:2[2-7]|35|[456]\d)\d{14}(?:\d{3})?")

_CARD_WORDS = frozenset({"card", "cards", "creditcard", "cardnumber", "cc", "pan", "visa", "mastercard", "amex"})
_CARD_SIGNS = ("卡", "カード", "karte")
_ID_WORDS = frozenset(
    {"id", "ids", "tracking", "order", "invoice", "shipment", "consignment", "parcel", "reference"}
    | {"serial", "barcode", "sku", "imei"}
)

# A column that is named for cards, as one of loyalty cards is, needs this many numbers that no network issued.
_DISPROOF_OF_NAME = 5

# Numbers are in one group if they have the same field, length and spacing, and are all called cards or all not.
NumberGroup = tuple[str, int, str, bool]


@dataclass(frozen=True, slots=True)
class CardCandidate:
    """A candidate is a number that a card network could have issued."""

    start: int
    end: int
    last_four: str
    is_called_card: bool
    is_grouped: bool
    group: NumberGroup


class CardSurvey:
    """A survey looks at all the long numbers of one result, since a number's neighbours show what it is."""

    def __init__(self) -> None:
        self._valid: Counter[NumberGroup] = Counter()
        self._invalid: Counter[NumberGroup] = Counter()

    def find(self, text: str, field: str, parent: str) -> Iterator[CardCandidate]:
        for found in search_all(_NUMBER, text):
            is_whole = len(found[0]) == len(text)
            words_before = text[max(found.start() - 30, 0) : found.start()].rpartition("\n")[2]
            label = field[-60:] if is_whole else words_before
            is_called_card = _says_card(label) or _says_card(field[-60:]) or _says_card(parent[-60:])
            if not is_called_card and not _ID_WORDS.isdisjoint(words_of(label)[-2:]):
                continue

            digits = _digits_of(found[0].removesuffix(found["fraction"] or ""))
            group = (field, len(digits), found["gap"] or "", is_called_card)
            card = _card_in(digits, is_grouped=bool(found["gap"]))
            if card is None:
                self._invalid[group] += 1
            elif len(card) > 13 or is_called_card:  # a barcode has 13 digits too
                self._valid[group] += 1
                yield CardCandidate(*found.span(), card[-4:], is_called_card, bool(found["gap"]), group)

    def confirms(self, candidate: CardCandidate) -> bool:
        """Tells whether the candidate is a card, once all the numbers have been seen."""
        valid = self._valid[candidate.group]
        invalid = self._invalid[candidate.group]
        if not candidate.is_called_card:
            return valid > invalid
        return invalid < max(_DISPROOF_OF_NAME, 2 * valid)


def _says_card(label: str) -> bool:
    return not _CARD_WORDS.isdisjoint(words_of(label)) or any(sign in label.lower() for sign in _CARD_SIGNS)


def _digits_of(number: str) -> str:
    if number.isascii() and number.isdecimal():
        return number
    return "".join(str(int(sign)) for sign in number if sign.isdecimal())


def _card_in(digits: str, is_grouped: bool) -> str | None:
    """Returns the card's own digits. A last group of three may be its security code."""
    readings = [digits, digits[:16]] if is_grouped else [digits]
    return next((card for card in readings if _ISSUED.fullmatch(card) and luhn.is_valid(card)), None)
