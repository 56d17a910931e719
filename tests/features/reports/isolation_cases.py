"""The cases of `benchmarks.isolation` for the tools that make charts and reports."""

from benchmarks.isolation.case import by_length, call, case
from benchmarks.isolation.inputs import table


@case("charts.draw_chart", 2000, 20_001, "20000 values")
def draw_chart(rig, user, size):
    result = table(user, size)
    yield
    step = call(user, "charts.draw_chart", kind="line", title="Sales", result=result, y=["amount"])
    user.ok("GET", f"/api/files/{step['files'][0]['id']}", format="plotly")


by_length("reports.make_report", "markdown", 20_000, 200_001, "too long", title="Terms")


@case("reports.make_report:brackets", 5000, 100_001, "too long")
def report_of_brackets(rig, user, size):
    yield
    call(user, "reports.make_report", title="Brackets", markdown="![" * size)


@case("reports.make_report:table", 200, 2001, "2000 rows")
def report_of_table(rig, user, size):
    result = table(user, size)
    yield
    call(user, "reports.make_report", title="Sales", markdown=f"![Sales]({result})")


@case("reports.make_workbook", 2000, 100_000, "2 million cells")
def workbook(rig, user, size):
    result = table(user, size)
    yield
    call(user, "reports.make_workbook", title="Sales", sheets=[{"name": "Sales", "table": result}] * 7)


by_length("reports.make_document", "markdown", 20_000, 200_001, "too long", title="Terms")


@case("reports.make_document:table", 200, 2001, "2000 rows")
def document_of_table(rig, user, size):
    result = table(user, size)
    yield
    call(user, "reports.make_document", title="Sales", markdown=f"![Sales]({result})")
