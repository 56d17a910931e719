"""Adds the tools for charts, reports and documents, the letterhead, and the export of results."""

from glassdesk.features.reports.charts import Charts
from glassdesk.features.reports.documents import Documents
from glassdesk.features.reports.letterheads import Letterheads
from glassdesk.features.reports.service import Exports
from glassdesk.features.reports.tools import Reports
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    exports = Exports(runtime.job_runner, runtime.settings.data_dir / "fonts")
    charts = Charts(runtime.db)
    reports = Reports(runtime.db, exports)
    documents = Documents(runtime.db, exports)
    return Feature(
        services=[exports, Letterheads(runtime.db, runtime.job_runner)],
        tools=[*tools_of(charts), *tools_of(reports), *tools_of(documents)],
    )
