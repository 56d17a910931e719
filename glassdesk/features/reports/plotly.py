"""Turns a chart into a figure for Plotly, in colours that read on the light page and on the dark one."""

import html
from typing import Any

from glassdesk.core.charts import COLOURS, Chart, Series

_GREY = "#7d8590"
_FAINT = "rgba(125, 133, 144, 0.2)"
_CLEAR = "rgba(0, 0, 0, 0)"


def figure_of(chart: Chart) -> dict[str, Any]:
    axis = {"automargin": True, "gridcolor": _FAINT, "zerolinecolor": _FAINT, "separatethousands": True}
    layout = {
        "title": {"text": _escape(chart.title), "x": 0, "font": {"size": 16}},
        "height": 380,
        "margin": {"l": 10, "r": 10, "t": 50, "b": 10},
        "font": {"family": "inherit", "color": _GREY},
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "colorway": COLOURS,
        "showlegend": chart.kind == "pie" or len(chart.series) > 1,
        "modebar": {"bgcolor": _CLEAR, "color": _GREY, "activecolor": COLOURS[0]},
        "xaxis": axis | {"title": {"text": _escape(chart.x_name)}, "type": chart.x_type, "showgrid": False},
        "yaxis": axis | {"title": {"text": _escape(chart.y_name), "standoff": 12}, "tickformat": ",.15~r"},
    }
    config = {"displaylogo": False, "responsive": True, "modeBarButtonsToRemove": ["lasso2d", "select2d"]}
    return {"data": [_trace_of(chart, series) for series in chart.series], "layout": layout, "config": config}


def _trace_of(chart: Chart, series: Series) -> dict[str, Any]:
    x = [_escape(each) if isinstance(each, str) else each for each in series.x]
    # Plotly would round the numbers that it writes itself.
    labels = zip(series.x_labels, series.y_labels, strict=True)
    hover = {"hovertext": [_escape(f"{place}: {value}") for place, value in labels], "hoverinfo": "text"}
    if chart.kind == "pie":
        look = {"hole": 0.5, "sort": False, "direction": "clockwise"}
        return {"type": "pie", "labels": x, "values": series.y, **look, **hover, "hoverinfo": "text+percent"}
    if len(chart.series) > 1:
        hover["hoverinfo"] = "text+name"
    trace = {"name": _escape(series.name), "x": x, "y": series.y, **hover}
    if chart.kind == "bar":
        return trace | {"type": "bar"}
    if chart.kind == "scatter":
        return trace | {"type": "scatter", "mode": "markers"}
    if len(x) <= 40:
        return trace | {"type": "scatter", "mode": "lines+markers"}
    return trace | {"type": "scatter", "mode": "lines"}


def _escape(text: str) -> str:
    """Escapes a text, since Plotly reads some tags, and links among them."""
    return html.escape(text, quote=False)
