"""Keeps the rows that touch one record in one lane, where they go in order."""

from typing import Any

_ABSENT = object()


class Lanes:
    """A lane is named by its first row. A row with several records joins their lanes into one."""

    def __init__(self) -> None:
        self._first_row_by_key: dict[str, int] = {}
        self._earlier_row: dict[int, int] = {}

    def add(self, number: int, keys: list[str]) -> bool:
        """Takes in the next row, and tells whether an earlier one touches any of its records."""
        others = {self._find_lane(self._first_row_by_key.setdefault(key, number)) for key in keys} - {number}
        if others:
            self._earlier_row |= dict.fromkeys([*others, number], min(others))
        return bool(others)

    def list_shared(self) -> dict[int, int]:
        """Returns the lane of each row that shares one."""
        return {number: self._find_lane(number) for number in self._earlier_row}

    def _find_lane(self, number: int) -> int:
        while self._earlier_row.get(number, number) != number:
            number = self._earlier_row[number]
        return number


def carry_over(expected: Any, before: Any, after: Any) -> Any:
    """Returns the record that the next row may expect: the one that was shown, with what this row has changed in it.

    A field that someone else has changed since the preview keeps its old value, so a row that sets it is stale.
    """
    if before == expected:
        return after
    versions = (expected, before, after)
    if all(isinstance(version, dict) for version in versions):
        carried = {name: carry_over(*(each.get(name, _ABSENT) for each in versions)) for name in expected | after}
        return {name: value for name, value in carried.items() if value is not _ABSENT}
    if all(isinstance(version, list) and len(version) == len(expected) for version in versions):
        return [carry_over(*items) for items in zip(*versions, strict=True)]
    return expected
