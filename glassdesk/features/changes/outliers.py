"""Finds the rows whose numbers stand out from those of the other rows. That is a hint for a person, and no more."""

import math
from collections import defaultdict
from statistics import median

from glassdesk.core.call_facts import find_places, name_place
from glassdesk.features.changes.details import RowDetails
from glassdesk.features.changes.readers.aim import Aim
from glassdesk.features.changes.readers.sums import find_sign
from glassdesk.features.changes.readers.values import as_decimal

# A row stands out if it is this many median deviations from the median, on a logarithmic scale.
DEVIATIONS = 9
# It must also differ by this factor at least: in how far its value moves, or in the value itself if none was read.
LEAST_FACTOR_OF_MOVE = 1.5
LEAST_FACTOR_OF_VALUE = 5
# Fewer rows than this have no usual move, so a move is measured against none at all.
ENOUGH_ROWS = 3
# This stands for the logarithm of zero, or of a change of sign.
FAR_BELOW = -20.0


class Outliers:
    def __init__(self) -> None:
        # These have the number of each row with a logarithm, by the argument.
        self._moves: dict[str, list[tuple[int, float]]] = defaultdict(list)
        self._values: dict[str, list[tuple[int, float]]] = defaultdict(list)

    def add(self, number: int, aim: Aim, details: RowDetails) -> None:
        if not aim.targets:
            for place, value in find_places(details.arguments):
                if type(value) in (int, float):
                    self._values[name_place(place)].append((number, _log_of(value)))
        is_setting = not find_sign(aim.pairing.write.name)
        for field in details.fields:
            requested = as_decimal(field["requested"])
            now = as_decimal(field["now"]) if is_setting else None
            if requested is None or requested == now:
                continue
            if now:
                self._moves[field["argument"]].append((number, _log_of(float(requested / now))))
            elif not (is_setting and field["is_read"]):
                self._values[field["argument"]].append((number, _log_of(float(requested))))

    def find_numbers(self) -> set[int]:
        numbers = set()
        for moves in self._moves.values():
            if len(moves) >= ENOUGH_ROWS:
                numbers |= _find_far_from_median(moves, LEAST_FACTOR_OF_MOVE)
            else:
                numbers |= {number for number, move in moves if abs(move) > math.log(LEAST_FACTOR_OF_VALUE)}
        for values in self._values.values():
            if len(values) >= ENOUGH_ROWS:
                numbers |= _find_far_from_median(values, LEAST_FACTOR_OF_VALUE)
        return numbers


def _log_of(number: float) -> float:
    return math.log(number) if number > 0 else FAR_BELOW


def _find_far_from_median(logarithms: list[tuple[int, float]], least_factor: float) -> set[int]:
    middle = median(value for _number, value in logarithms)
    deviation = median(abs(value - middle) for _number, value in logarithms)
    limit = max(DEVIATIONS * deviation, math.log(least_factor))
    return {number for number, value in logarithms if abs(value - middle) > limit}
