"""Defines the tool that draws a chart of an earlier result."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from glassdesk.core.builtin_servers import CHARTS
from glassdesk.core.charts import CHART_TYPE, Kind
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import as_doubts_field, as_incomplete_field
from glassdesk.core.i18n import _
from glassdesk.core.tools import File, Order, Result, short_id
from glassdesk.features.reports.chart_builder import build_chart
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.inherited_doubts import doubts_of
from glassdesk.toolbox.result_tables import find_table
from glassdesk.toolbox.signatures import Schema

_CUES = r"\b(?:charts?|graphs?|plot|pie|visuali[sz]e)\b|[图圖]|グラフ|チャート"

ResultId = Annotated[str, Schema(description="An earlier result's id. By default, the latest table", maxLength=64)]


@dataclass(frozen=True)
class Charts:
    db: Database

    @tool(CHARTS, "read", cues=_CUES, order=Order(_CUES, "result"), composed=("title",))
    async def draw_chart(
        self,
        call: CallContext,
        kind: Kind,
        title: Annotated[str, Schema(maxLength=200)],
        result: ResultId | None = None,
        x: Annotated[str, Schema(description="A column. By default, the first")] = "",
        y: Annotated[Sequence[str], Schema(description="Columns of numbers. By default, all")] = (),
        split_by: Annotated[str, Schema(description="A column whose values each get a colour")] = "",
    ) -> Result:
        """Show the user a chart of an earlier result's table. Query the numbers first."""
        step, table = await find_table(self.db, call, result)
        chart = await asyncio.to_thread(build_chart, table, title, step.id, kind, x, y, split_by)
        chart.doubts = await doubts_of(self.db, call, [step])
        if not step.complete:  # The title goes wherever the chart does.
            chart.title = _("%(title)s (incomplete data)", title=chart.title)
        fields = as_incomplete_field(step.complete)
        fields |= {"result": short_id(call.step_id), "shown_to_the_user": title, "of_result": short_id(step.id)}
        fields |= as_doubts_field(chart.doubts)
        file = File(title.strip() or "chart", CHART_TYPE, chart.model_dump_json().encode())
        return Result(json.dumps(fields, ensure_ascii=False), files=[file], untrusted=step.untrusted)
