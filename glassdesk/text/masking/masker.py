"""Masks texts, values, arguments and columns. All but the secrets stays exactly as it was written."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from glassdesk.core.controls import Controls
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.text.masking.finder import Finder
from glassdesk.text.masking.findings import Finding, NamedField
from glassdesk.text.masking.masks import ANY_MASK, MASK
from glassdesk.text.masking.rules import MaskingRules, compile_rules
from glassdesk.text.spans import splice

# A shorter secret would be found in words that have nothing to do with it.
SHORTEST_ECHO = 6

# This gives each finding of one text its placeholder's id, or None for a plain mask.
IssueIds = Callable[[Sequence[Finding]], Iterable[str | None]]


class PatternTooSlow(Invalid):
    def __init__(self) -> None:
        super().__init__(_("[Withheld: a pattern for masking took too long on this. An admin must simplify it.]"))


@dataclass(frozen=True)
class Masker:
    rules: MaskingRules
    # These are secrets wherever they stand.
    known: tuple[str, ...] = ()
    # If this is false, a number is a card only where it is called one, or written as one.
    suspects_numbers: bool = True
    # What is worked out from masked data holds no secret number, whatever its column is called.
    is_for_figures: bool = False

    @staticmethod
    def of(controls: Controls) -> "Masker":
        return Masker(compile_rules(controls.masked_fields, controls.unmasked_fields, controls.masked_patterns))

    @staticmethod
    def load(dumped: dict[str, Any]) -> "Masker":
        rules = compile_rules(*map(tuple, dumped["rules"]))
        return Masker(rules, tuple(dumped["known"]), **dumped["options"])

    def dump(self) -> dict[str, Any]:
        """Returns JSON from which a job's process can load this masker."""
        options = {"suspects_numbers": self.suspects_numbers, "is_for_figures": self.is_for_figures}
        return {"rules": self.rules.settings, "known": self.known, "options": options}

    def with_known(self, secrets: Iterable[str]) -> "Masker":
        long_enough = [secret for secret in secrets if len(secret) >= SHORTEST_ECHO]
        if not long_enough:
            return self
        return replace(self, known=tuple(dict.fromkeys([*self.known, *long_enough])))

    def with_secrets_of(self, arguments: Any) -> "Masker":
        """Returns a masker that also knows the secrets in these arguments, since a tool may repeat what it was sent."""
        secrets = self._find_secret_arguments(serialise(arguments))
        return self.with_known(finding.value for finding in secrets if not finding.card)

    def find(self, text: str) -> list[Finding]:
        if not self.known and self.rules.rules_out_secrets(text):
            return []
        finder = Finder(self.rules, self.known)
        try:
            findings = finder.confirm(finder.find_in_text(text, NamedField()))
        except TimeoutError:
            raise PatternTooSlow from None
        return [finding for finding in findings if not self._is_spared(finding)]

    def mask_text(self, text: str) -> str:
        try:
            return self.mask_or_raise(text)
        except PatternTooSlow as error:
            return str(error)

    def mask_or_raise(self, text: str, issue_ids: IssueIds | None = None) -> str:
        """Masks a text, and raises `PatternTooSlow` where `mask_text` would withhold it.

        With `issue_ids`, the masks are placeholders. Without, the masks that the text has already are left alone.
        """
        findings = self.find(text)
        if issue_ids is None:
            return _mask(text, _without_masks(findings))
        return _mask(text, findings, issue_ids(findings))

    def mask_value(self, value: Any) -> Any:
        """Masks all the secrets in a JSON value, also those within its texts."""
        text = serialise(value)
        try:
            masked = self.mask_or_raise(text)
        except PatternTooSlow as error:
            return _withhold(value, str(error))
        if masked == text:
            return value
        return json.loads(masked)[0]

    def mask_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Masks only the arguments that are themselves secrets, since an approver must see all else that is sent."""
        text = serialise(arguments)
        secrets = self._find_secret_arguments(text)
        if not secrets:
            return arguments
        masked: dict[str, Any] = json.loads(_mask(text, secrets))[0]
        return masked

    def mask_cells(self, column: str, cells: Iterable[str], make_id: Callable[[str], str]) -> dict[str, str]:
        """Returns those of a column's cells that change, each with what it becomes."""
        finder = Finder(self.rules)
        field = NamedField(column, syntax="table", in_table=True)
        found = {}
        try:
            for cell in cells:
                findings = finder.find_in_value(cell, field)
                if findings:
                    found[cell] = findings
        except TimeoutError:
            raise PatternTooSlow from None
        changed = {}
        for cell, findings in found.items():
            secrets = _without_masks(finder.confirm(findings))
            if secrets:
                changed[cell] = _mask(cell, secrets, [make_id(secret.value) for secret in secrets])
        return changed

    def _is_spared(self, finding: Finding) -> bool:
        if finding.card:
            return not (self.suspects_numbers or finding.card.is_called_card or finding.card.is_grouped)
        if not (self.is_for_figures and finding.is_number):
            return False
        names = self.rules.names
        name = finding.field.name
        return names.may_hold_secret(name) and not names.is_added(name)

    def _find_secret_arguments(self, text: str) -> list[Finding]:
        if self.rules.rules_out_secrets(text):
            return []
        try:
            findings = replace(self, known=(), suspects_numbers=False).find(text)
        except PatternTooSlow:
            findings = Masker(self.rules.without_patterns, suspects_numbers=False).find(text)
        whole = [each for each in findings if each.is_whole and each.field.holder is None and not each.is_key]
        return _without_masks(whole)


def serialise(value: Any) -> str:
    """Writes the value as JSON within a list, so that the finder takes any value for a structure."""
    return "[\n" + json.dumps(value, ensure_ascii=False, default=str) + "]"


def _without_masks(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if not ANY_MASK.fullmatch(finding.value, concurrent=False)]


def _mask(text: str, findings: list[Finding], ids: Iterable[str | None] | None = None) -> str:
    ids = ids or [None] * len(findings)
    replacements = []
    for number, (finding, id) in enumerate(zip(findings, ids, strict=True), 1):
        mask = MASK
        if finding.card:
            mask += finding.card.last_four
        if id:
            mask += f"({id})"
        elif finding.is_key:  # two keys must not become one
            mask += f"({number})"
        if finding.is_number:
            mask = finding.quote + mask + finding.quote
        replacements.append((finding.start, finding.end, mask))
    return splice(text, replacements)


def _withhold(value: Any, notice: str) -> Any:
    if isinstance(value, dict):
        return {name: _withhold(inner, notice) for name, inner in value.items()}
    if isinstance(value, list):
        return [_withhold(inner, notice) for inner in value]
    if isinstance(value, str):
        return notice
    return value
