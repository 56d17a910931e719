"""Finds the amounts, counts, dates and ids in an answer, and the source that each came from."""

from glassdesk.text.figures.matching import Figure, trace_figures, trace_figures_with_certainty
from glassdesk.text.figures.values import percentages_in, values_in

__all__ = ["Figure", "percentages_in", "trace_figures", "trace_figures_with_certainty", "values_in"]
