"""Finds the numbers and dates in a person's words, as a tool would take them."""

import re
from decimal import Decimal

from glassdesk.text.figures import dates, ids, numbers, words
from glassdesk.text.figures.mentions import find_mentions, narrow

_RULES = (*dates.RULES, *ids.RULES, numbers.IN_SOURCE, *words.RULES)


def values_in(text: str) -> set[Decimal | str]:
    """Returns the values in a text, such as 2500 for "$2.5k", 12 for "twelve", and 2024-05 for "May 2024"."""
    text = narrow(text)
    found: set[Decimal | str] = set()
    for mention in find_mentions(text, _RULES):
        if not re.match("0[0-9]", text[mention.start : mention.end]):
            found.update(amount.value for amount in mention.amounts)
        for fact in mention.facts:
            match fact:
                case ("date", int(year), int(month), None):
                    found.add(f"{year}-{month:02}")
                case ("date", int(year), int(month), day):
                    found.add(f"{year}-{month:02}-{day:02}")
    return found


def percentages_in(text: str) -> set[Decimal]:
    mentions = find_mentions(narrow(text), _RULES)
    return {amount.value for mention in mentions for amount in mention.amounts if amount.kind == "percent"}
