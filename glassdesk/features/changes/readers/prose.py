"""Reads records out of a reply that lists them as lines of `Label: value`."""

import re
from typing import Any

_LABELLED = re.compile(r"\s*(?:[-*•] )?\**(?P<label>[^\W\d][\w .()/-]{0,59}?)\**:\**(?:[ \t]+(?P<value>.*)|\s*)")
# Such a line stands for an empty field, or between two records.
_NO_VALUE = re.compile(r"\s*(No [\w ]{1,30}|Record \d+:|[-=_]{3,})\s*")
_NOTHING = frozenset(("null", "undefined", "None", "N/A", "(none)", "(empty)", ""))


def find_prose_records(text: str) -> list[dict[str, Any]]:
    """Returns the records of a text. The next one begins where a label comes again.

    A line without a label goes on with the value above it, unless it is in a last paragraph that has no labels.
    """
    records: list[dict[str, list[str]]] = [{}]
    lines: list[str] = []
    for line in _drop_closing_words(text).splitlines():
        labelled = _LABELLED.fullmatch(line)
        if _NO_VALUE.fullmatch(line):
            lines = []
        elif not labelled:
            lines.append(line)
        elif labelled["value"] or records[-1]:  # a label alone above the first record is a heading
            if labelled["label"] in records[-1]:
                records.append({})
            lines = [labelled["value"] or ""]
            records[-1][labelled["label"]] = lines
    if not _begin_alike(records):
        return []
    return [{label: _join(lines) for label, lines in record.items()} for record in records if len(record) > 1]


def _begin_alike(records: list[dict[str, list[str]]]) -> bool:
    """Tells whether all records begin with one label. If not, a line may have been given to the wrong record."""
    return len({next(iter(record), "") for record in records}) == 1


def _drop_closing_words(text: str) -> str:
    body, gap, last = text.rstrip().rpartition("\n\n")
    if gap and not any(map(_LABELLED.fullmatch, last.splitlines())):
        return body
    return text


def _join(lines: list[str]) -> str | None:
    value = "\n".join(lines).strip()
    return None if value in _NOTHING else value
