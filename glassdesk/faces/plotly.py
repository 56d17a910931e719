"""A chart as Plotly's figure, in colours that read on the light page and on the dark one."""

import html
from typing import Any

from glassdesk.core.charts import COLOURS, Chart, Series

_GREY, _FAINT, _CLEAR = "#7d8590", "rgba(125, 133, 144, 0.2)", "rgba(0, 0, 0, 0)"


def figure_of(chart: Chart) -> dict[str, Any]:
    axis = {"automargin": True, "gridcolor": _FAINT, "zerolinecolor": _FAINT, "separatethousands": True}
    layout = {
        "title": {"text": _inert(chart.title), "x": 0, "font": {"size": 16}},
        "height": 380,
        "margin": {"l": 10, "r": 10, "t": 50, "b": 10},
        "font": {"family": "inherit", "color": _GREY},
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "colorway": COLOURS,
        "showlegend": chart.kind == "pie" or len(chart.series) > 1,
        "modebar": {"bgcolor": _CLEAR, "color": _GREY, "activecolor": COLOURS[0]},
        "xaxis": axis | {"title": {"text": _inert(chart.x_name)}, "type": chart.x_type, "showgrid": False},
        "yaxis": axis
        | {"title": {"text": _inert(chart.y_name), "standoff": 12}, "tickformat": ",.12~r", "hoverformat": ",.12~r"},
    }
    config = {"displaylogo": False, "responsive": True, "modeBarButtonsToRemove": ["lasso2d", "select2d"]}
    return {"data": [_trace(chart, series) for series in chart.series], "layout": layout, "config": config}


def _trace(chart: Chart, series: Series) -> dict[str, Any]:
    x = [_inert(each) if isinstance(each, str) else each for each in series.x]
    if chart.kind == "pie":
        return {"type": "pie", "labels": x, "values": series.y, "hole": 0.5, "sort": False, "direction": "clockwise"}
    mode = "markers" if chart.kind == "scatter" else "lines+markers" if len(x) <= 40 else "lines"
    kind = {"type": "bar"} if chart.kind == "bar" else {"type": "scatter", "mode": mode}
    return {"name": _inert(series.name), "x": x, "y": series.y, **kind}


def _inert(text: str) -> str:
    """Plotly reads some tags, and links among them."""
    return html.escape(text, quote=False)
