"""Gives each secret in a server's result a placeholder, and puts the secrets back into a later call's arguments."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from glassdesk.core.tools import Arguments
from glassdesk.text.masking.findings import Finding
from glassdesk.text.masking.masker import Masker, serialise
from glassdesk.text.masking.masks import ANY_MASK, BRACKETED_ID, ID_LENGTH, PLACEHOLDER, make_id
from glassdesk.text.masking.places import Place, places_of
from glassdesk.text.masking.quoting import Quoting, quote
from glassdesk.text.masking.scanning import search, search_all
from glassdesk.text.spans import splice

# A placeholder's id begins with letters that name its result, by which its secret is looked up.
PREFIX_LENGTH = ID_LENGTH // 2
# So many secrets of one result can be put back. The rest get plain masks.
MAX_PLACEHOLDERS = 5000


@dataclass(frozen=True)
class Secret:
    spellings: list[str]
    quotings: list[Quoting]
    is_number: bool
    is_quoted: bool
    last_four: str
    place: Place
    # This is the call that read it. It is stored once for all the secrets of a result.
    server: str
    tool: str
    arguments: Mapping[str, str]

    @staticmethod
    def load(stored: dict[str, Any], server: str, tool: str, arguments: Mapping[str, str]) -> "Secret":
        fields: dict[str, Any] = {**stored, "place": Place(**stored["place"])}
        return Secret(**fields, server=server, tool=tool, arguments=arguments)

    @property
    def value(self) -> str:
        return self.spellings[0]

    def written_within(self, quotings: Sequence[Quoting]) -> str:
        """Returns the secret as it is written within these quotes: where they are the same, as it was read."""
        depth = 0
        while depth < min(len(quotings), len(self.quotings)) and quotings[depth] == self.quotings[depth]:
            depth += 1
        written = self.spellings[depth]
        for quoting in quotings[depth:]:
            written = quote(written, quoting)
        return written


class Issuer:
    """An issuer makes the placeholders of one result. The same result gets the same ones again."""

    def __init__(self, make_key: Callable[[], str]) -> None:
        self._make_key = make_key
        self.secrets: dict[str, dict[str, Any]] = {}  # by their ids, as they are stored

    @cached_property
    def prefix(self) -> str:
        return make_id(self.key, "", PREFIX_LENGTH)

    @cached_property
    def key(self) -> str:
        """The key is made on first use, since most results have no secret."""
        return self._make_key()

    def issue_ids(self, findings: Sequence[Finding]) -> list[str | None]:
        return [self._issue_id(finding, place) for finding, place in zip(findings, places_of(findings), strict=True)]

    def _issue_id(self, finding: Finding, place: Place) -> str | None:
        if finding.is_echo or len(self.secrets) >= MAX_PLACEHOLDERS:
            return None
        seed = str(len(self.secrets))
        while (id := self.prefix + make_id(self.key, seed, ID_LENGTH - PREFIX_LENGTH)) in self.secrets:
            seed += "+"
        self.secrets[id] = {
            "spellings": finding.spellings,
            "quotings": finding.quotings,
            "is_number": finding.is_number,
            "is_quoted": finding.is_quoted,
            "last_four": finding.card.last_four if finding.card else "",
            "place": vars(place),
        }
        return id


@dataclass(frozen=True)
class MaskInUse:
    """This is a mask in a call's arguments."""

    finding: Finding
    place: Place

    @property
    def id(self) -> str | None:
        """The id is None for a plain mask, and for a placeholder that has been altered."""
        placeholder = PLACEHOLDER.fullmatch(self.finding.value)
        return placeholder["id"] if placeholder else None

    def stands_for(self, secret: Secret) -> bool:
        """Tells whether the mask has kept a card's digits, and the quotes that the secret needs within a text."""
        has_lost_quotes = secret.is_quoted and self.place.holder is not None and not self.finding.is_quoted
        if has_lost_quotes and not secret.value.isalnum():
            return False
        return self.finding.value.strip("•").partition("(")[0] == secret.last_four


def may_hold_masks(arguments: Arguments) -> bool:
    """Looks for a mask's dot, also as JSON within a text would spell it, or for what could be an id."""
    text = json.dumps(arguments)
    return "u2022" in text or search(BRACKETED_ID, text) is not None


def count_ids(arguments: Arguments) -> Counter[str]:
    return Counter(found["id"] for found in search_all(BRACKETED_ID, json.dumps(arguments)))


def masks_in(arguments: Arguments, masker: Masker) -> list[MaskInUse]:
    findings = Masker(masker.rules.without_patterns).find(serialise(arguments))
    masks = [MaskInUse(*pair) for pair in zip(findings, places_of(findings), strict=True)]
    return [mask for mask in masks if search(ANY_MASK, mask.finding.value)]


def put_back(arguments: Arguments, secrets: Mapping[str, Secret], masker: Masker) -> Arguments:
    """Returns the arguments with these secrets in the place of their placeholders."""
    if not secrets:
        return arguments
    replacements = []
    for mask in masks_in(arguments, masker):
        if mask.id is None or mask.id not in secrets:
            continue
        secret = secrets[mask.id]
        finding = mask.finding
        if secret.is_number and finding.quote:
            quote_length = len(finding.quote)
            replacements.append((finding.start - quote_length, finding.end + quote_length, secret.value))
        else:
            replacements.append((finding.start, finding.end, secret.written_within(finding.quotings)))
    restored: Arguments = json.loads(splice(serialise(arguments), replacements))[0]
    return restored
