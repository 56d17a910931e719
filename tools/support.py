"""An MCP server for the sample company's support tickets."""

from datetime import UTC, datetime
from typing import Annotated

from company import timestamp, transaction
from mcp.server.fastmcp import FastMCP
from mcp.types import CallToolResult
from pydantic import Field
from serving import READS, WRITES, refusal, result, serve

server = FastMCP("support", log_level="WARNING")


@server.tool(annotations=WRITES)
def create_ticket(
    subject: Annotated[str, Field(max_length=200)], body: Annotated[str, Field(max_length=20_000)]
) -> CallToolResult:
    """Open a support ticket. Use when asked to open a ticket or report a problem. Not for answering
    questions, nor for changing orders or stock."""
    if not subject.strip():
        return refusal("SUBJECT_REQUIRED", "A ticket needs a subject.")
    with transaction() as db:
        insert = "INSERT INTO tickets (subject, body, created_at) VALUES (?, ?, ?)"
        number = db.execute(insert, [subject, body, timestamp(datetime.now(UTC))]).lastrowid
    return result({"ticket_id": f"T-{number}", "subject": subject, "status": "OPEN"})


@server.tool(annotations=READS)
def list_tickets() -> CallToolResult:
    """List the support tickets, newest first. Use to see what has been reported. Not for opening one."""
    with transaction() as db:
        tickets = db.execute(
            "SELECT 'T-' || number AS ticket_id, subject, body, status, created_at FROM tickets ORDER BY number DESC"
        ).fetchall()
    return result({"count": len(tickets), "tickets": [dict(ticket) for ticket in tickets]})


if __name__ == "__main__":
    serve(server)
