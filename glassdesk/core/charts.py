"""A chart as a step keeps it: its numbers, and no markup. The chat and the PDF each draw it their own way."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["bar", "line", "pie", "scatter"]

CHART_TYPE = "application/vnd.glassdesk.chart+json"

COLOURS = ("#0f766e", "#f59e0b", "#6366f1", "#e11d48", "#0ea5e9", "#84cc16", "#a855f7", "#78716c", "#f97316", "#14b8a6")


class Series(BaseModel):
    name: str
    x: list[str] | list[float]
    y: list[float | None]


class Chart(BaseModel):
    kind: Kind
    title: str
    x_name: str
    y_name: str
    x_type: Literal["category", "linear", "date"]
    series: list[Series]
    source: str  # the step that its numbers come from
