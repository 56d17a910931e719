"""Defines a finding, which is a secret and the place where it stands."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from glassdesk.text.masking.cards import CardCandidate
from glassdesk.text.masking.quoting import Quoting, map_positions, quote

Syntax = Literal["json", "table", "prose"]


@dataclass(slots=True)
class NamedField:
    """This is the field or column whose value is being looked at."""

    name: str = ""
    parent: str = ""
    syntax: Syntax = "prose"
    # These values of the enclosing records may say which record it is.
    keys: Mapping[str, str] = field(default_factory=dict)
    in_table: bool = False
    is_secret: bool = False  # it is part of a secret
    # If it is inside a text, this is the name of the outermost field that holds the text.
    holder: str | None = None
    # This says where in its text it stands: by the names above it, its section, or the start of its row.
    position: str = ""


@dataclass(slots=True)
class Finding:
    start: int
    end: int
    field: NamedField
    # The value itself comes first, and then how it is written within each pair of quotes around it.
    spellings: list[str]
    quotings: list[Quoting]
    is_whole: bool = False  # it is all of its field
    is_number: bool = False
    is_key: bool = False
    is_quoted: bool = False  # it has quotes of its own, as a setting or a cell
    is_echo: bool = False  # it is only known because the tool was sent it
    card: CardCandidate | None = None
    # If it is a whole JSON value, this is how a quote around it is written.
    quote: str = ""

    @property
    def value(self) -> str:
        return self.spellings[0]


def move(findings: list[Finding], offset: int) -> list[Finding]:
    for finding in findings:
        finding.start += offset
        finding.end += offset
    return findings


def enclose(findings: list[Finding], written: str, quoting: Quoting) -> list[Finding]:
    """Takes findings in a value, and makes them findings in that value as it is written between quotes."""
    position_of = map_positions(written, quoting)
    for finding in findings:
        finding.start = position_of(finding.start)
        finding.end = position_of(finding.end)
        finding.spellings.append(written[finding.start : finding.end])
        finding.quotings.append(quoting)
        if finding.quote:
            finding.quote = quote(finding.quote, quoting)
    return findings
