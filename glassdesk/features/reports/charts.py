"""The tool that draws a chart of an earlier result."""

import asyncio
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Any, get_args

from glassdesk.core.arguments import as_number
from glassdesk.core.charts import CHART_TYPE, COLOURS, Chart, Kind, Series
from glassdesk.core.context import CallContext
from glassdesk.core.digits import in_digits, write_column
from glassdesk.core.doubts import doubts_field
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import Rows, is_number
from glassdesk.core.tools import File, Order, Result, in_words, short_id
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import Builtin, builtin_tool
from glassdesk.toolbox.inherited_doubts import doubts_of
from glassdesk.toolbox.result_tables import RESULT, table_named

MAX_POINTS: dict[Kind, int] = {"bar": 500, "line": 20_000, "pie": len(COLOURS), "scatter": 20_000}

_Point = tuple[Any, Any]  # a label or a number, and a number or None

_DRAW = builtin_tool(
    "charts",
    "draw_chart",
    "Show the user a chart of an earlier result's table. Query the numbers first.",
    "read",
    ["kind", "title"],
    kind={"enum": list(get_args(Kind))},
    title={"type": "string", "maxLength": 200},
    result=RESULT,
    x={"type": "string", "description": "A column. By default, the first"},
    y={"type": "array", "items": {"type": "string"}, "description": "Columns of numbers. By default, all"},
    split_by={"type": "string", "description": "A column whose values each get a colour"},
)


@dataclass(frozen=True)
class Charts:
    db: Database

    def builtins(self) -> list[Builtin]:
        cues = r"\b(?:charts?|graphs?|plot|pie|visuali[sz]e)\b|[图圖]|グラフ|チャート"
        return [Builtin(replace(_DRAW, cues=cues, order=Order(cues, "result"), composed=("title",)), self._draw)]

    async def _draw(self, requester: CallContext, title: str, result: str | None = None, **choices: Any) -> Result:
        step, table = await table_named(self.db, requester, result)
        chart = await asyncio.to_thread(_chart_of, table, title, step.id, **choices)
        chart.doubts = await doubts_of(self.db, requester, [step])
        told = {"result": short_id(requester.step_id), "shown_to_the_user": title, "of_result": short_id(step.id)}
        told |= doubts_field(chart.doubts)
        file = File(title.strip() or "chart", CHART_TYPE, chart.model_dump_json().encode())
        return Result(json.dumps(told, ensure_ascii=False), files=[file], untrusted=step.untrusted)


def _chart_of(
    table: Rows, title: str, source: str, kind: Kind, x: str = "", y: Sequence[str] = (), split_by: str = ""
) -> Chart:
    if len(table.records) > MAX_POINTS[kind]:
        raise _too_large(kind)
    split_by = split_by and _column(table, split_by)
    x = _column(table, x) if x else next((name for name in table.names if name != split_by), split_by)
    others = [name for name in table.names if name not in (x, split_by) and _are_numbers(table, name)]
    y = list(dict.fromkeys(_column(table, name) for name in y)) or others[: 1 if split_by or kind == "pie" else None]
    if not y:
        raise Invalid(_("The table needs a column of numbers beside %(x)s.", x=x))
    if len(y) > 1 and (split_by or kind == "pie"):
        raise Invalid(_("A pie, or a chart that is split, takes one column of numbers."))
    if len(table.records) * len(y) > MAX_POINTS[kind]:
        raise _too_large(kind)
    x_type = "category" if kind in ("bar", "pie") else _type_of(table, x)
    points: dict[str, list[_Point]] = defaultdict(list)
    for record in table.records:
        place = _number(record, x) if x_type == "linear" else _as_label(record.get(x))
        for name in y:
            points[_as_label(record.get(split_by)) if split_by else in_words(name)].append(
                (place, _number(record, name))
            )
    if x_type != "category":
        points = {name: sorted(each, key=lambda point: point[0]) for name, each in points.items()}
    _check(kind, list(points.values()), x)
    series = [_series_of(name, each) for name, each in points.items()]
    names = {"x_name": in_words(x), "y_name": in_words(y[0]) if len(y) == 1 else "", "x_type": x_type}
    return Chart.model_validate({"kind": kind, "title": title, "series": series, "source": source, **names})


def _series_of(name: str, points: list[_Point]) -> Series:
    places, values = [place for place, _value in points], [value for _place, value in points]
    are_labels = isinstance(places[0], str)
    return Series(
        name=name,
        x=places if are_labels else list(map(float, places)),
        y=[None if value is None else float(value) for value in values],
        exact_x=[] if are_labels else write_column(places),
        exact_y=["" if value is None else in_digits(value) for value in values],
    )


def _check(kind: Kind, series: list[list[_Point]], x: str) -> None:
    if len(series) > _most_series(kind):
        raise _too_large(kind)
    if kind != "scatter" and any(len({place for place, _value in points}) < len(points) for points in series):
        raise Invalid(_("A value of %(x)s stands in several rows: group them first, or give split_by.", x=x))
    values = [value or 0 for _place, value in series[0]]
    if kind == "pie" and (min(values) < 0 or not any(values)):
        raise Invalid(_("A pie cannot show negative numbers, or only zeros: draw bars."))


def _most_series(kind: Kind) -> int:
    return 1 if kind == "pie" else len(COLOURS)


def _too_large(kind: Kind) -> TooLarge:
    most = {"points": MAX_POINTS[kind], "series": _most_series(kind)}
    return TooLarge(_("This chart takes %(points)d values in %(series)d series at most: group them first.", **most))


def _column(table: Rows, name: str) -> str:
    if found := next((each for each in table.names if each.casefold() == name.strip().casefold()), None):
        return name if name in table.names else found
    raise Invalid(_("There is no column %(name)s. There are: %(names)s", name=name, names=", ".join(table.names)))


def _are_numbers(table: Rows, name: str) -> bool:
    values = [value for record in table.records if (value := record.get(name)) is not None]
    return bool(values) and all(map(is_number, values))


def _type_of(table: Rows, name: str) -> str:
    values = [record.get(name) for record in table.records]
    if all(map(is_number, values)):  # a few years or months read better as labels than on a scale
        return (
            "category"
            if len(values) <= 12 and values == list(range(int(values[0] or 0), 10**9)[: len(values)])
            else "linear"
        )
    try:
        return (
            "date" if all(datetime.fromisoformat(str(value)) and "-" in str(value) for value in values) else "category"
        )
    except ValueError:
        return "category"


def _number(record: dict[str, Any], name: str) -> Any:
    """Returns it exactly as it stands in the table, or None for an empty cell."""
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
    return in_digits(value, False) if isinstance(value, float | Decimal) else str(value).removesuffix(" 00:00:00")
