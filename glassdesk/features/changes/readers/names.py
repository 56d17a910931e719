"""Splits the names of tools, arguments and fields into words, so that different makers' styles compare.

These lists only propose a reader. A reply must still hold the record, and only a write proves a field.
"""

import re
from functools import lru_cache


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These hold a record's fields, and add nothing to their names.
CONTAINERS = word_set(
    "attribute attr body change data detail entity field input item json param parameter patch payload property "
    "record request result resource update val value"
)
# A name that ends in one of these identifies something.
ID_WORDS = word_set(
    "id uuid guid uid gid sid key sku number no code slug ref reference identifier handle path filepath filename "
    "uri email username login isbn arn name"
)
# These identify the same thing whichever tool takes them.
TELLING_ID_WORDS = word_set("sku path filepath filename uri isbn arn")
PATH_WORDS = word_set("path filepath filename uri")
# These say what kind of record is meant. What a write does may differ from one kind to the next.
KIND_WORDS = word_set("model table object sobject doctype collection module entity kind")
# These say how a write works.
MODE_NAMES = word_set("mode operation op action method strategy direction")

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")


@lru_cache(10_000)
def words_of(name: str) -> tuple[str, ...]:
    """Returns a name's words in lower case and in the singular: `contactIDs` gives "contact" and "id"."""
    return tuple(_as_singular(word.lower()) for word in _WORD.findall(name))


@lru_cache(10_000)
def squash(name: str) -> str:
    """Returns a name without case and separators, so that `unit_price` and `UnitPrice` are equal."""
    return "".join(_WORD.findall(name)).lower() or name


def is_container(name: str) -> bool:
    words = words_of(name)
    return bool(words) and words[-1] in CONTAINERS


def is_id_name(name: str) -> bool:
    words = words_of(name)
    return bool(words) and words[-1] in ID_WORDS


def is_kind_name(name: str) -> bool:
    return not KIND_WORDS.isdisjoint(words_of(name))


def last_name_of(path: str) -> str:
    return path.rpartition(".")[2].removesuffix("[]")


def _as_singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses")):
        return word[:-2]
    if word != "skus" and word.endswith(("ss", "us", "sis")):
        return word
    if len(word) > 2:
        return word.removesuffix("s")
    return word
