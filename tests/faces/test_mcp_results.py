from glassdesk.core.events import Usage
from glassdesk.faces.mcp.server import _result_of
from glassdesk.runtime.report import RunReport


def test_a_run_that_ends_with_neither_an_answer_nor_a_step_has_a_result():
    nothing = {"notices": [], "steps": [], "changes": [], "figures": [], "usage": Usage()}
    run = RunReport(id="r", thread_id="t", status="done", mode="live", answer="", error=None, trace_id="x", **nothing)

    result = _result_of(run, "http://desk")

    assert (result.isError, result.structuredContent["status"]) == (False, "done")
