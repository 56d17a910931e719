"""Draws a chart as SVG. Its words stay text, which typst then sets in the report's fonts."""

import warnings
from datetime import datetime
from typing import Any

import matplotlib
from matplotlib import dates, font_manager, rcsetup, ticker
from matplotlib.figure import Figure

from glassdesk.core.charts import COLOURS, Chart
from glassdesk.features.reports.jobs.fonts import CJK

MAX_LABELS, MAX_LABELLED_BARS, LETTERS_ACROSS = 24, 12, 85
_GREY = "#57606a"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.family": ["Noto Sans CJK JP", "DejaVu Sans"],
    "font.size": 8.5,
    "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
    "axes.axisbelow": True,
    "axes.edgecolor": "#c9ced4",
    "grid.color": "#e8eaed",
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left", "legend.frameon"), False),
    **dict.fromkeys(("xtick.color", "ytick.color", "axes.labelcolor"), _GREY),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
}


def draw(chart: Chart, path: str) -> None:
    font_manager.fontManager.addfont(CJK)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure = Figure((6.5, 3.2), layout="constrained")
        axes = figure.add_subplot()
        (_pie if chart.kind == "pie" else _on_axes)(chart, axes)
        figure.savefig(path, format="svg", bbox_inches="tight")  # so that no long label is clipped


def _pie(chart: Chart, axes: Any) -> None:
    values = [value or 0 for value in chart.series[0].y]
    slices = axes.pie(values, startangle=90, counterclock=False, wedgeprops={"width": 0.45, "edgecolor": "white"})[0]
    shares = zip(chart.series[0].x, chart.series[0].y_labels, values, strict=True)
    labels = [f"{_brief(name, 40)}: {figure} ({value / sum(values):.1%})" for name, figure, value in shares]
    axes.legend(slices, labels, loc="center left", bbox_to_anchor=(1, 0.5))


def _on_axes(chart: Chart, axes: Any) -> None:
    categories = {name: place for place, name in enumerate(dict.fromkeys(x for each in chart.series for x in each.x))}
    place_of: Any = {"category": categories.get, "date": datetime.fromisoformat, "linear": float}[chart.x_type]
    drawn, width = [], 0.75 / len(chart.series)
    bars = len(categories) * len(chart.series) if chart.kind == "bar" else 0
    longest = max(len(label) for each in chart.series for label in each.y_labels)
    is_tight = bars <= MAX_LABELLED_BARS and bars * longest > LETTERS_ACROSS * 0.8
    for number, series in enumerate(chart.series):
        x, y = list(map(place_of, series.x)), [float("nan") if value is None else value for value in series.y]
        if chart.kind == "bar":
            drawn.append(axes.bar([each - 0.375 + width * (number + 0.5) for each in x], y, width))
            if bars <= MAX_LABELLED_BARS:
                axes.bar_label(drawn[-1], series.y_labels, padding=2, color=_GREY, rotation=90 if is_tight else 0)
        elif chart.kind == "line":
            drawn += axes.plot(x, y, marker="o" if len(x) <= 40 else "", markersize=3.5, linewidth=1.8)
        else:
            drawn.append(axes.scatter(x, y, s=16, alpha=0.7, linewidths=0))
    axes.grid(axis="y")
    axes.margins(y=min(longest / 18, 2) if is_tight else 0.1)  # room for upright labels
    axes.set(xlabel=_brief(chart.x_name, 80), ylabel=_brief(chart.y_name, 40))
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _place: f"{value:,.15g}"))
    if chart.x_type == "category":
        shown = list(categories)[:: -(-len(categories) // MAX_LABELS)]
        labels = [_brief(name, 40) for name in shown]
        is_crowded = len(labels) * max(len(label.encode("gb18030")) for label in labels) > LETTERS_ACROSS
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        axes.set_xticks([categories[name] for name in shown], labels, **slant)
    elif chart.x_type == "date":
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(dates.AutoDateFormatter(locator))  # type: ignore[no-untyped-call]
    if len(drawn) > 1:
        axes.figure.legend(drawn, [_brief(each.name, 40) for each in chart.series], loc="outside upper right", ncols=4)


def _brief(words: object, length: int) -> str:
    """Shortens a long name in its middle, since names such as ids often differ only at their ends."""
    line = " ".join(str(words).split())
    return line if len(line) <= length else f"{line[: length // 2]}…{line[1 - length // 2 :]}"
