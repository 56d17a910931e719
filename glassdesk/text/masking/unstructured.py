"""Finds the secrets in a stretch of text that has no structure: a cell, a string, or a paragraph."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from glassdesk.text.masking.cards import CardSurvey
from glassdesk.text.masking.findings import Finding, NamedField
from glassdesk.text.masking.masks import ANY_MASK
from glassdesk.text.masking.prose import Span
from glassdesk.text.masking.quoting import Quoting, unquote
from glassdesk.text.masking.rules import MaskingRules
from glassdesk.text.masking.scanning import LONG_TEXT, search_all
from glassdesk.text.masking.sections import position_of

# An admin's pattern may take this long on one value, and ten times as long on one result.
PATTERN_SECONDS = 2

_QUOTINGS: dict[str, Quoting] = {'"': "string", "'": "'"}


class UnstructuredFinder:
    def __init__(self, rules: MaskingRules, known: Sequence[str]) -> None:
        self._rules = rules
        self._known = known
        self._pattern_seconds_left: float = 10 * PATTERN_SECONDS
        self.cards = CardSurvey()

    def find(self, text: str, field: NamedField) -> list[Finding]:
        """Finds the secrets in a text. It raises `TimeoutError` if an admin's pattern runs away."""
        if not text:
            return []
        spans = [*self._match_patterns(text), *self._find_echoes(text)]
        if not text.isdecimal() and self._rules.has_hint(text):
            spans += self._rules.prose.find(text)
        if "•" in text:
            spans += [Span(*mask.span()) for mask in search_all(ANY_MASK, text)]
        findings = [self._finding_at(span, text, field) for span in _merge(spans)]

        # This marks each character that is part of a finding, since no card is looked for there.
        taken = bytearray(len(text) if findings else 0)
        for finding in findings:
            taken[finding.start : finding.end] = b"\1" * (finding.end - finding.start)
        for card in self.cards.find(text, field.name, field.parent):
            if not any(taken[card.start : card.end]):
                finding = self._finding_at(Span(card.start, card.end), text, field)
                finding.card = card
                findings.append(finding)
        return findings

    def _finding_at(self, span: Span, text: str, field: NamedField) -> Finding:
        written = text[span.start : span.end]
        is_whole = len(written) == len(text)
        if not is_whole:
            holder = field.holder or field.name or None
            field = NamedField(span.label, field.name, "prose", field.keys, field.in_table, holder=holder)
            field.position = position_of(span, text)
        finding = Finding(span.start, span.end, field, [written], [], is_whole)
        finding.is_echo = not span.label and written in self._known
        if span.quoting:
            finding.spellings.insert(0, unquote(written, span.quoting))
            finding.quotings.append(span.quoting)
            finding.is_quoted = True
        elif span.label and text[span.start - 1] in _QUOTINGS:
            # Its mask may come to stand between proper quotes. It still goes back just as it is written here.
            finding.spellings.append(written)
            finding.quotings.append(_QUOTINGS[text[span.start - 1]])
        return finding

    def _match_patterns(self, text: str) -> list[Span]:
        spans = []
        for pattern in self._rules.patterns:
            began = time.thread_time()
            matches = pattern.finditer(text, timeout=PATTERN_SECONDS, concurrent=len(text) > LONG_TEXT or None)
            spans += [Span(*found.span()) for found in matches if found[0]]
            self._pattern_seconds_left -= time.thread_time() - began
            if self._pattern_seconds_left < 0:
                raise TimeoutError
        return spans

    def _find_echoes(self, text: str) -> Iterator[Span]:
        for secret in self._known:
            start = text.find(secret)
            while start >= 0:
                yield Span(start, start + len(secret))
                start = text.find(secret, start + len(secret))


def _merge(spans: list[Span]) -> list[Span]:
    """Makes one span of those that overlap, so that no part of either is left."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, not span.label)):
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = replace(merged[-1], end=span.end, quoting=None)
    return merged
