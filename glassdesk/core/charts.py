"""Defines a chart as a step keeps it: with its numbers, and no markup. The chat and the PDF each draw their own."""

from typing import Literal

from pydantic import BaseModel

from glassdesk.core.digits import write_column, write_number

Kind = Literal["bar", "line", "pie", "scatter"]

CHART_TYPE = "application/vnd.glassdesk.chart+json"

COLOURS = ("#0f766e", "#f59e0b", "#6366f1", "#e11d48", "#0ea5e9", "#84cc16", "#a855f7", "#78716c", "#f97316", "#14b8a6")


class Series(BaseModel):
    name: str
    x: list[str] | list[float]
    y: list[float | None]
    # These hold the numbers with all their digits, which a float may lack. Older charts were stored without them.
    exact_x: list[str] = []
    exact_y: list[str] = []

    @property
    def x_labels(self) -> list[str]:
        if self.exact_x:
            return self.exact_x
        return [value if isinstance(value, str) else write_number(value, is_grouped=False) for value in self.x]

    @property
    def y_labels(self) -> list[str]:
        return self.exact_y or write_column(self.y)


class Chart(BaseModel):
    kind: Kind
    title: str
    x_name: str
    y_name: str
    x_type: Literal["category", "linear", "date"]
    series: list[Series]
    source: str  # the step that its numbers come from
    doubts: list[str] = []  # the doubts of that step
