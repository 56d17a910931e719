"""Builds a chart from a table: chooses its columns, groups its rows into series, and refuses what would mislead."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import as_number
from glassdesk.core.charts import COLOURS, Chart, Kind, Series
from glassdesk.core.digits import write_column, write_number
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import Rows, is_number
from glassdesk.core.tools import in_words

MAX_POINTS: dict[Kind, int] = {"bar": 500, "line": 20_000, "pie": len(COLOURS), "scatter": 20_000}
# So many years or months in a row read better as labels than on a scale.
MAX_NUMBERS_AS_LABELS = 12

# A point has its place, which is a label or a number, and its value, which is a number or None.
_Point = tuple[Any, Any]


def build_chart(table: Rows, title: str, source: str, kind: Kind, x: str, y: Sequence[str], split_by: str) -> Chart:
    """Builds the chart of the table of step `source`. Where `x` or `y` is empty, it chooses the columns."""
    if not table.records:
        raise Invalid(_("The table has no rows, so there is nothing to draw."))
    if len(table.records) > MAX_POINTS[kind]:
        raise _too_large(kind)
    if split_by:
        split_by = _find_column(table, split_by)
    x = _choose_x(table, x, split_by)
    y = _choose_y(table, kind, x, y, split_by)
    if len(table.records) * len(y) > MAX_POINTS[kind]:
        raise _too_large(kind)
    x_type = "category" if kind in ("bar", "pie") else _axis_type_of(table, x)
    points = _group_points(table, x, x_type, y, split_by)
    _check(kind, list(points.values()), x)
    series = [_series_of(name, each) for name, each in points.items()]
    y_name = in_words(y[0]) if len(y) == 1 else ""
    axes = {"x_name": in_words(x), "y_name": y_name, "x_type": x_type}
    return Chart.model_validate({"kind": kind, "title": title, "series": series, "source": source, **axes})


def _choose_x(table: Rows, given: str, split_by: str) -> str:
    if given:
        return _find_column(table, given)
    return next((name for name in table.names if name != split_by), split_by)


def _choose_y(table: Rows, kind: Kind, x: str, given: Sequence[str], split_by: str) -> list[str]:
    takes_one_column = bool(split_by) or kind == "pie"
    if given:
        columns = list(dict.fromkeys(_find_column(table, name) for name in given))
    else:
        columns = [name for name in table.names if name not in (x, split_by) and _holds_numbers(table, name)]
        if takes_one_column:
            columns = columns[:1]
    if not columns:
        raise Invalid(_("The table needs a column of numbers beside %(x)s.", x=x))
    if len(columns) > 1 and takes_one_column:
        raise Invalid(_("A pie, or a chart that is split, takes one column of numbers."))
    return columns


def _group_points(table: Rows, x: str, x_type: str, y: Sequence[str], split_by: str) -> dict[str, list[_Point]]:
    """Returns the points of each series, by its name. On a scale they are sorted by their place."""
    points: dict[str, list[_Point]] = defaultdict(list)
    for record in table.records:
        place = _read_number(record, x) if x_type == "linear" else _as_label(record.get(x))
        for column in y:
            series_name = _as_label(record.get(split_by)) if split_by else in_words(column)
            points[series_name].append((place, _read_number(record, column)))
    if x_type != "category":
        for series in points.values():
            series.sort(key=lambda point: point[0])
    return points


def _series_of(name: str, points: list[_Point]) -> Series:
    places = [place for place, _value in points]
    values = [value for _place, value in points]
    x = places
    exact_x = []
    if not isinstance(places[0], str):
        x = list(map(float, places))
        exact_x = write_column(places)
    y = [None if value is None else float(value) for value in values]
    exact_y = ["" if value is None else write_number(value) for value in values]
    return Series(name=name, x=x, y=y, exact_x=exact_x, exact_y=exact_y)


def _check(kind: Kind, series: list[list[_Point]], x: str) -> None:
    if len(series) > _max_series_for(kind):
        raise _too_large(kind)
    if kind != "scatter" and any(map(_repeats_a_place, series)):
        raise Invalid(_("A value of %(x)s stands in several rows: group them first, or give split_by.", x=x))
    values = [value or 0 for _place, value in series[0]]
    if kind == "pie" and (min(values) < 0 or not any(values)):
        raise Invalid(_("A pie cannot show negative numbers, or only zeros: draw bars."))


def _repeats_a_place(points: list[_Point]) -> bool:
    places = {place for place, _value in points}
    return len(places) < len(points)


def _max_series_for(kind: Kind) -> int:
    return 1 if kind == "pie" else len(COLOURS)


def _too_large(kind: Kind) -> TooLarge:
    most = {"points": MAX_POINTS[kind], "series": _max_series_for(kind)}
    return TooLarge(_("This chart takes %(points)d values in %(series)d series at most: group them first.", **most))


def _find_column(table: Rows, name: str) -> str:
    """Finds a column in any letter case. One that is spelt exactly so comes first."""
    wanted = name.strip().casefold()
    found = next((each for each in table.names if each.casefold() == wanted), None)
    if not found:
        raise Invalid(_("There is no column %(name)s. There are: %(names)s", name=name, names=", ".join(table.names)))
    if name in table.names:
        return name
    return found


def _holds_numbers(table: Rows, name: str) -> bool:
    values = [record[name] for record in table.records if record.get(name) is not None]
    return bool(values) and all(map(is_number, values))


def _axis_type_of(table: Rows, name: str) -> str:
    values = [record.get(name) for record in table.records]
    if all(map(is_number, values)):
        if len(values) <= MAX_NUMBERS_AS_LABELS and _are_consecutive(values):
            return "category"
        return "linear"
    if all(map(_is_date, values)):
        return "date"
    return "category"


def _are_consecutive(numbers: list[Any]) -> bool:
    """Tells whether they are whole numbers below a billion, each one more than the last."""
    counted = range(int(numbers[0]), 10**9)[: len(numbers)]
    return numbers == list(counted)


def _is_date(value: object) -> bool:
    try:
        datetime.fromisoformat(str(value))
    except ValueError:
        return False
    return "-" in str(value)


def _read_number(record: dict[str, Any], name: str) -> Any:
    """Returns a cell's number exactly as it stands in the table, or None for an empty cell."""
    value = record.get(name)
    if value is None:
        return None
    number = value if is_number(value) else as_number(value)
    if number is None or not abs(number) < sys.float_info.max:
        raise Invalid(
            _("The column %(name)s holds %(value)s, which is not a number.", name=name, value=str(value)[:40])
        )
    return number


def _as_label(value: object) -> str:
    if value is None:
        return _("(empty)")
    if isinstance(value, float | Decimal):
        return write_number(value, is_grouped=False)
    return str(value).removesuffix(" 00:00:00")
