"""Knows the words by which a row says that it is a total. They prove nothing: they only say which rows to check."""

import re

# Both Python and DuckDB read these patterns, in lower case.
_TOTAL = (
    "(?:grand |sub[- ]?|sous-)?total(?:s|e|es)?|total g[eé]n[eé]ral|(?:eind|sub)?totaal|sum"
    "|(?:zwischen|gesamt|end)?summe|gesamt(?:ergebnis)?|insgesamt|итого|всего"
)
_UNSPACED = "[合总總総小][计計]|[합소총]계"
_AVERAGE = "average|durchschnitt|平均"
_HINT = "ergebnis|gesamt[a-z]+|[a-z]+summe|totaux|totali|somme|summa|suma|soma|razem|overall|all|average|durchschnitt"
# The first matches a cell that is only such a word, and the second finds one among other words.
ALONE = f"(?:{_TOTAL}|{_UNSPACED}|{_AVERAGE})[:： ]*"
WITHIN = f"(?:^|[ (/*-])(?:{_TOTAL}|{_HINT})(?:$|[ :：)/*.,-])|{_UNSPACED}|汇总|集計|平均|(?:^| )計(?:$| )"


def has_word(cell: str) -> bool:
    return bool(re.search(WITHIN, cell.lower()))


def is_word_alone(cell: str) -> bool:
    return bool(re.fullmatch(ALONE, cell.lower()))


def is_of_average(cell: str) -> bool:
    return bool(re.search(_AVERAGE, cell.lower()))


def group_in(cell: str) -> str:
    """Returns "south" for "South Total" and for "Total for South"."""
    return re.sub(WITHIN, "", cell.lower()).strip(" :：-()").removeprefix("for ")
