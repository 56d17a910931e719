"""The cases of `benchmarks.isolation` for the agent's own tools and for the shipped workflows."""

from benchmarks.isolation.case import LONGER, by_length, by_model, call, case, chat, upload
from benchmarks.isolation.inputs import sales

# The agent's own tools

by_length("desk.search_tools", "query", 10_000, 100_001, LONGER)


@case("desk.read_result", 10_000, 100_001, LONGER)
def read_result(rig, user, size):
    run = chat(rig, user, by_model("sandbox.run_python", code=f"'a' * {size * 50} + 'b'"))
    read = by_model("desk.read_result", result=run["steps"][0]["id"][-9:], find="A" * (size - 1) + "B")
    yield
    chat(rig, user, read, thread_id=run["thread_id"])


# Workflows

for planner in ("nutrition_planner", "nutrition_planner_declared", "nutrition_planner_by_goal"):

    @case(f"workflows.{planner}", 1000, 14_300, LONGER)
    def plan(rig, user, size, planner=planner):
        yield
        call(user, f"workflows.{planner}", month=5, allergies=["soy"] * size)


by_length("workflows.ticket_triage", "text", 1000, 10_001, "not valid")
by_length("workflows.research_report", "topic", 30, 301, "too long")
CHANGE = {"repository": "/shop", "file": "a.py", "tests": "assert answer", "files_server": "shop", "git_server": "shop"}
by_length("workflows.code_change", "request", 500, 5001, "too long", **CHANGE)


@case("workflows.monthly_sales_report", 10_000)
def monthly_sales_report(rig, user, size):
    name = upload(user, f"sales{size}.csv", sales(size))["tables"][0]["name"]
    yield
    call(user, "workflows.monthly_sales_report", month="2026-11", table=name)


@case("workflows.weekly_meeting_pack", 5, 51, "too long")
def weekly_meeting_pack(rig, user, size):
    yield
    call(user, "workflows.weekly_meeting_pack", to=[f"person{n}@example.com" for n in range(size)])


for sample in ("sample_bank_reconciliation", "sample_price_update"):

    @case(f"workflows.{sample}", 1)
    def run_sample(rig, user, size, sample=sample):
        yield
        call(user, f"workflows.{sample}")
