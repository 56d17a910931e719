"""Finds the amounts, counts, dates and ids in an answer, and the source that each came from."""

from glassdesk.text.figures.matching import Figure, sourced, sourced_for_sure
from glassdesk.text.figures.values import values_in

__all__ = ["Figure", "sourced", "sourced_for_sure", "values_in"]
