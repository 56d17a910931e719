"""Adds the service that pages through a step's table, and the tool that makes a workbook of tables."""

from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.features.tables.service import Tables
from glassdesk.features.tables.workbooks import Workbooks
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    workbooks = Workbooks(runtime.db, runtime.job_runner, runtime.service(SqlRunner))
    return Feature(services=[Tables(runtime.db, runtime.job_runner)], tools=tools_of(workbooks))
