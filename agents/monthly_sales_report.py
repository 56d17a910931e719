"""Queries give every figure. The model only comments, and may use no figure of its own."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, Field

from glassdesk.workflows import Attached, Flow, Inputs, NoAnswer, Output, Returned, Stopped, workflow

from ._markdown import table, text

Name = Annotated[str, Field(pattern=r"^\w+(\.\w+)?$", max_length=130)]


class Month(Inputs):
    month: str | None = Field(
        None, pattern=r"^[12][0-9]{3}-(0[1-9]|1[0-2])$", description="YYYY-MM. By default, the last"
    )
    table: Annotated[Name | None, Attached("table")] = Field(
        None, description="An uploaded or connected table. By default, the attached sheet, or else the sample company"
    )
    date_column: Name = Field("date", description="Of that table")
    amount_column: Name = Field("amount", description="Of that table")
    accept_doubts: bool = Field(False, description="Only once the user has found the table's doubts harmless")


class Sales(BaseModel):
    month: str
    orders: int
    total: Decimal
    total_of_month_before: Decimal
    change_in_percent: Decimal | None
    best_day: str
    total_of_best_day: Decimal


class Comment(BaseModel):
    text: str = Field(max_length=1500)


class Report(Output):
    sales: Sales
    source: str


async def name_source(flow: Flow, inputs: Month) -> str:
    if not inputs.table:
        return "the sample company's orders"
    file = await flow.file_of(inputs.table)
    return f"{file} (table {inputs.table})" if file else f"the table {inputs.table}"


async def explain_failure(flow: Flow, inputs: Month, failed: Returned) -> str:
    if inputs.table and failed.status == "error":
        listed = (await flow.call("data", "list_tables")).value["tables"]
        tables = {each["table"].lower(): each for each in listed if "table" in each}
        if found := tables.get(inputs.table.lower()):
            notes = "".join(f" {note}" for note in found.get("notes", []))
            return (
                f'The report needs dates in a column "{inputs.date_column}" and numbers in a column '
                f'"{inputs.amount_column}", and could not read them from {await name_source(flow, inputs)}. '
                f"Its columns are: {found['columns']}.{notes} "
                "Name the right ones under Date column and Amount column. If one was kept as text, correct the file, "
                "or say in a chat how to read it."
            )
    return f"The sales could not be read: {failed.text}"


async def gather_data(flow: Flow, inputs: Month) -> tuple[Sales, str, list[str]]:
    """Also gives the id of the result that has each day's total, and the doubts that the user has accepted."""
    first = date.fromisoformat(f"{inputs.month}-01") if inputs.month else _month_before(flow.today)
    source = "SELECT created_at[:10]::DATE AS day, (total_cents / 100)::DECIMAL(18, 2) AS amount FROM company.orders"
    if inputs.table:
        day, amount, name = map(_quoted, (inputs.date_column, inputs.amount_column, inputs.table))
        source = f"SELECT {day}::DATE AS day, {amount} AS amount FROM {name}"

    def rows_of(month: date) -> str:
        return f"FROM ({source}) WHERE date_trunc('month', day) = '{month}'"

    by_day = f"SELECT day, coalesce(sum(amount), 0) AS total {rows_of(first)} GROUP BY 1 ORDER BY 1"
    sums = f"""SELECT count(*) AS orders, coalesce(sum(amount), 0) AS total,
        (SELECT coalesce(sum(amount), 0) {rows_of(_month_before(first))}) AS month_before {rows_of(first)}"""
    percent = "CASE WHEN month_before > 0 THEN round(100 * total / month_before - 100, 1) END"
    sums = f"SELECT *, {percent} AS percent FROM ({sums})"
    days, whole = await flow.parallel(
        lambda flow: flow.attempt("data", "query", sql=by_day), lambda flow: flow.attempt("data", "query", sql=sums)
    )
    for returned in (days, whole):
        if not returned.succeeded:
            raise Stopped(await explain_failure(flow, inputs, returned))
    if whole.doubts and not inputs.accept_doubts:
        raise Stopped(
            f"No report was made, since its figures may be wrong. {' '.join(whole.doubts)} Correct the file, and "
            "upload it again. If that is harmless, run this with Accept doubts: the report then names them."
        )
    if not days.value["rows"]:
        raise Stopped(f"There are no sales of {first:%Y-%m} in {await name_source(flow, inputs)}: name another month.")
    row, best = whole.value["rows"][0], max(days.value["rows"], key=lambda each: each["total"])
    sales = Sales(
        month=f"{first:%Y-%m}",
        orders=row["orders"],
        total=row["total"],
        total_of_month_before=row["month_before"],
        change_in_percent=row["percent"],
        best_day=best["day"],
        total_of_best_day=best["total"],
    )
    return sales, days.id, whole.doubts


async def analyse(flow: Flow, sales: Sales) -> str:
    def made_up(comment: Comment) -> str | None:
        unknown = _figures(comment.text) - _figures(sales.model_dump_json())
        return f"{min(unknown)} is not among the figures" if unknown else None

    instructions = "Comment on this month's sales in two sentences. Use only the given figures, and name no currency."
    try:
        return (await flow.ask(Comment, instructions, sales, check=made_up)).text
    except NoAnswer:
        return "There is no comment, since the model gave none that keeps to these figures."


@workflow(cues=r"\bmonthly sales report\b|销售月报|月度销售报告|月次売上レポート")
async def monthly_sales_report(flow: Flow, inputs: Month) -> Report:
    """Make a month's sales report as a PDF, with its figures, a comment and a chart."""
    sales, days, doubts = await flow.stage(gather_data, inputs)
    comment = await flow.stage(analyse, sales)
    chart = await flow.call("charts", "draw_chart", kind="bar", title=f"Sales by day, {sales.month}", result=days)
    change = "-" if sales.change_in_percent is None else f"{sales.change_in_percent:+}%"
    figures = [sales.orders, _amount(sales.total), _amount(sales.total_of_month_before), change]
    summary = f"{table(['Orders', 'Total', 'Month before', 'Change'], [figures])}\n\n{comment}"
    source = await name_source(flow, inputs)
    summary += f"\n\nSource: {text(source)}, {sales.month}."
    markdown = f"{summary}\n\n![]({chart.id})\n\n![Each day]({days})"
    await flow.call("reports", "make_report", title=f"Sales report {sales.month}", markdown=markdown)
    if doubts:
        summary += f"\n\nThese figures may be wrong. {text(' '.join(doubts))}"
    return Report(answer=summary, sales=sales, source=source)


def _amount(value: Decimal) -> str:
    """Writes two decimals, or all if it has more."""
    return f"{value:,.2f}" if value == round(value, 2) else f"{value:,f}"


def _month_before(day: date) -> date:
    return (day.replace(day=1) - timedelta(1)).replace(day=1)


def _quoted(name: str) -> str:
    return ".".join(f'"{part}"' for part in name.split("."))


def _figures(words: str) -> set[Decimal]:
    return {Decimal(each.replace(",", "")) for each in re.findall(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?", words)}
