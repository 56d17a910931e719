"""Adds the tools for SQL, paging and Python, and the connected databases."""

from glassdesk.features.data.paging.tools import PagingTools
from glassdesk.features.data.sandbox import Sandbox
from glassdesk.features.data.service import Databases
from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.features.data.tools import SqlTools
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    databases = Databases(runtime.db, runtime.job_runner, runtime.settings)
    runner = SqlRunner(runtime.db, runtime.job_runner, databases)
    sql_tools = SqlTools(runtime.db, databases, runner)
    sandbox = Sandbox(runtime.db, runtime.job_runner, runtime.gate)
    paging_tools = PagingTools(runtime.db, runtime.gate)
    tools = [*tools_of(sql_tools), *tools_of(paging_tools), *tools_of(sandbox)]
    return Feature(services=[databases, runner], tools=tools)
