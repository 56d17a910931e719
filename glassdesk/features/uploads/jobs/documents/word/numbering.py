"""Writes out the numbers of lists and clauses, such as "3.2" and "(a)", which a DOCX stores only as rules."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from docx2python import numbering_formats

from glassdesk.features.uploads.jobs.documents.word.markup import Styles, W, make_run, remove_all, value_of

_SPELLINGS: dict[str, Callable[[int], str]] = {
    "lowerLetter": numbering_formats.lower_letter,
    "upperLetter": numbering_formats.upper_letter,
    "lowerRoman": numbering_formats.lower_roman,
    "upperRoman": numbering_formats.upper_roman,
    "decimalZero": "{:02}".format,
}


def _spell_number(number: int, spelling: str) -> str:
    if spelling in _SPELLINGS and 0 < number < 4000:
        return _SPELLINGS[spelling](number)
    return str(number)


def write_numbers(body: Any, numbering: Any, styles: Styles) -> None:
    lists = _Lists(numbering)
    for paragraph in body.iterfind(f".//{W}p[{W}pPr]"):
        style = value_of(paragraph, "pPr/pStyle")
        list_id = styles.look_up(paragraph, style, "pPr/numPr/numId")
        label = lists.count(list_id, int(styles.look_up(paragraph, style, "pPr/numPr/ilvl") or 0))
        if label:
            paragraph.insert(1, make_run(f"{label} "))
    remove_all(body.iter(f"{W}numPr"))  # docx2python would add labels of its own.


class _Lists:
    """Lists that share a definition count on together, unless one says that it starts anew."""

    def __init__(self, numbering: Any) -> None:
        self._lists = {each.get(f"{W}numId"): each for each in numbering.iter(f"{W}num")}
        self._definitions = {each.get(f"{W}abstractNumId"): each for each in numbering.iter(f"{W}abstractNum")}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def count(self, list_id: str, depth: int) -> str:
        """Counts one more item, and returns its label."""
        level = self._find_level(list_id, depth)
        if level is None:
            return ""
        counts = self._counts[value_of(self._lists[list_id], "abstractNumId")]
        restart = self._lists[list_id].find(f"{W}lvlOverride[@{W}ilvl='{depth}']/{W}startOverride")
        if restart is not None and (list_id, depth) not in self._begun:
            counts[depth] = int(restart.get(f"{W}val"))
        else:
            counts[depth] = counts.get(depth, int(value_of(level, "start", "1")) - 1) + 1
        self._begun.add((list_id, depth))
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if value_of(level, "numFmt") == "bullet":
            return "•"
        is_legal = bool(value_of(level, "isLgl"))
        pattern = value_of(level, "lvlText")
        return re.sub("%([1-9])", lambda slot: self._spell(list_id, int(slot[1]) - 1, counts, is_legal), pattern)

    def _spell(self, list_id: str, depth: int, counts: dict[int, int], is_legal: bool) -> str:
        level = self._find_level(list_id, depth)
        if level is None:
            return ""
        number = counts.setdefault(depth, int(value_of(level, "start", "1")))
        return _spell_number(number, "decimal" if is_legal else value_of(level, "numFmt"))

    def _find_level(self, list_id: str, depth: int) -> Any:
        if list_id not in self._lists:
            return None
        level = f"{W}lvl[@{W}ilvl='{depth}']"
        own = self._lists[list_id].find(f"{W}lvlOverride/{level}")
        definition = self._definitions.get(value_of(self._lists[list_id], "abstractNumId"))
        if own is not None or definition is None:
            return own
        return definition.find(level)
