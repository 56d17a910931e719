"""Draws a chart as SVG. Its words stay text, which typst then sets in the report's fonts."""

import math
import warnings
from datetime import datetime
from typing import Any

import matplotlib
from matplotlib import dates, font_manager, rcsetup, ticker
from matplotlib.figure import Figure

from glassdesk.core.charts import COLOURS, Chart, Series
from glassdesk.features.reports.jobs.fonts import CJK

# This many bars fit side by side, each with its name and its value. More are drawn in several parts.
BARS_ACROSS = 40
# A line has at most this many names along its axis. Past it, the names of bars stand steeper.
MAX_LABELS = 24
LETTERS_AN_INCH = 14
# So many letters fit side by side in the width of a chart.
LETTERS_ACROSS = 85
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


def draw(chart: Chart, stem: str, max_parts: int) -> list[str]:
    """Returns the files of the chart's parts. Bars that need more than `max_parts` are drawn in one, without values."""
    font_manager.fontManager.addfont(CJK)
    parts = _split_bars(chart)
    if len(parts) > max_parts:
        parts = [chart]
    paths = [f"{stem}-{number}.svg" for number in range(len(parts))]
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        all_axes: list[Any] = []
        for part in parts:
            figure = Figure((6.5, 3.2), layout="constrained")
            axes = figure.add_subplot(sharey=next(iter(all_axes), None))  # so that all parts have one scale
            all_axes.append(axes)
            if part.kind == "pie":
                _draw_pie(part, axes)
            else:
                _draw_on_axes(part, axes)
        for axes, path in zip(all_axes, paths, strict=True):
            axes.figure.savefig(path, format="svg", bbox_inches="tight")  # so that no long label is clipped
    return paths


def _split_bars(chart: Chart) -> list[Chart]:
    """Divides the categories of a bar chart evenly among as few parts as have room for them."""
    if chart.kind != "bar":
        return [chart]
    names = _list_categories(chart)
    count = math.ceil(len(names) / max(BARS_ACROSS // len(chart.series), 1))
    size = math.ceil(len(names) / count)
    parts = []
    for start in range(0, len(names), size):
        series = [_select(each, names[start : start + size]) for each in chart.series]
        parts.append(chart.model_copy(update={"series": series}))
    return parts


def _select(series: Series, names: list[Any]) -> Series:
    """Returns the series' bars of these names, with a gap for each that it lacks."""
    values = dict(zip(series.x, series.y, strict=True))
    labels = dict(zip(series.x, series.y_labels, strict=True))
    y = [values.get(name) for name in names]
    return Series(name=series.name, x=names, y=y, exact_y=[labels.get(name, "") for name in names])


def _list_categories(chart: Chart) -> list[Any]:
    return list(dict.fromkeys(x for series in chart.series for x in series.x))


def _draw_pie(chart: Chart, axes: Any) -> None:
    values = [value or 0 for value in chart.series[0].y]
    slices = axes.pie(values, startangle=90, counterclock=False, wedgeprops={"width": 0.45, "edgecolor": "white"})[0]
    shares = zip(chart.series[0].x, chart.series[0].y_labels, values, strict=True)
    labels = [f"{_shorten(name, 40)}: {figure} ({value / sum(values):.1%})" for name, figure, value in shares]
    axes.legend(slices, labels, loc="center left", bbox_to_anchor=(1, 0.5))


def _draw_on_axes(chart: Chart, axes: Any) -> None:
    categories = {name: place for place, name in enumerate(_list_categories(chart))}
    place_of: Any = {"category": categories.get, "date": datetime.fromisoformat, "linear": float}[chart.x_type]
    drawn = []
    width = 0.75 / len(chart.series)
    bars = len(categories) * len(chart.series) if chart.kind == "bar" else 0
    longest = max(len(label) for each in chart.series for label in each.y_labels)
    has_values = 0 < bars <= BARS_ACROSS
    is_tight = has_values and bars * longest > LETTERS_ACROSS * 0.8
    label_rotation = 0
    margin = 0.1
    if is_tight:  # The bars' labels stand upright, and need room above them.
        label_rotation = 90
        margin = min(longest / 18, 2)
    for number, series in enumerate(chart.series):
        x = list(map(place_of, series.x))
        y = [float("nan") if value is None else value for value in series.y]
        if chart.kind == "bar":
            drawn.append(axes.bar([each - 0.375 + width * (number + 0.5) for each in x], y, width))
            if has_values:
                axes.bar_label(drawn[-1], series.y_labels, padding=2, color=_GREY, rotation=label_rotation)
        elif chart.kind == "line":
            drawn += axes.plot(x, y, marker="o" if len(x) <= 40 else "", markersize=3.5, linewidth=1.8)
        else:
            drawn.append(axes.scatter(x, y, s=16, alpha=0.7, linewidths=0))
    axes.grid(axis="y")
    axes.margins(x=0.01 if bars > MAX_LABELS else 0.05, y=margin)
    axes.set(xlabel=_shorten(chart.x_name, 80), ylabel=_shorten(chart.y_name, 40))
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _place: f"{value:,.15g}"))
    if chart.x_type == "category":
        _label_categories(categories, axes, BARS_ACROSS if has_values else MAX_LABELS)
    elif chart.x_type == "date":
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.AutoDateFormatter(locator))  # type: ignore[no-untyped-call]
    if len(drawn) > 1:
        axes.figure.legend(
            drawn, [_shorten(each.name, 40) for each in chart.series], loc="outside upper right", ncols=4
        )


def _label_categories(categories: dict[Any, int], axes: Any, most: int) -> None:
    """Labels up to `most` categories, at a slant if they would collide."""
    step = math.ceil(len(categories) / most)
    shown = list(categories)[::step]
    labels = [_shorten(name, 40) for name in shown]
    # In this encoding a wide letter takes two bytes, and a narrow one takes one.
    widest = max(len(label.encode("gb18030")) for label in labels)
    slant = {}
    if len(labels) * widest > LETTERS_ACROSS:
        degrees = 35 if len(labels) <= MAX_LABELS else 65
        slant = {"rotation": degrees, "ha": "right", "va": "center_baseline", "rotation_mode": "anchor"}
        height_of_labels = widest / LETTERS_AN_INCH * math.sin(math.radians(degrees))
        axes.figure.set_figheight(axes.figure.get_figheight() + height_of_labels)
    axes.set_xticks([categories[name] for name in shown], labels, **slant)


def _shorten(words: object, length: int) -> str:
    """Shortens a long name in its middle, since names such as ids often differ only at their ends."""
    line = " ".join(str(words).split())
    if len(line) <= length:
        return line
    return f"{line[: length // 2]}…{line[1 - length // 2 :]}"
