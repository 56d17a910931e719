"""Holds what the kernel knows about the built-in servers by name.

A stored step keeps only the names of its server and its tool, and it outlives that tool. What is true of such a step
therefore cannot be a property that the tool declares. It is stated here, as a predicate on those names. The kernel
asks a predicate, and uses a name itself only to make a call or to write a query.
"""

from glassdesk.core.changes import CHANGES

CHARTS = "charts"
DATA = "data"
# The agent's own tools, which search for other tools and read a long result.
DESK = "desk"
# It searches collections of documents.
KNOWLEDGE = "knowledge"
MEMORIES = "memories"
REPORTS = "reports"
SANDBOX = "sandbox"
# It reads what users upload, and its switch decides whether they can upload at all.
UPLOADS = "uploads"
# Each of its tools is a workflow.
WORKFLOWS = "workflows"

# The tool of UPLOADS that brings a file into a chat.
OPEN_FILE = "open_file"
# The tool of DATA that runs SQL.
QUERY = "query"


def is_upload(server: str) -> bool:
    """Says whether the step reads a file that the user uploaded."""
    return server == UPLOADS


def opens_upload(server: str, tool: str) -> bool:
    """Says whether the step brings an uploaded file into the chat."""
    return server == UPLOADS and tool == OPEN_FILE


def links_to_own_pages(server: str) -> bool:
    """Says whether the step's links are Glassdesk's own, and so need not show their address."""
    return server == KNOWLEDGE


def has_inner_steps(server: str) -> bool:
    """Says whether the step does its work through other steps, any of which may be a write."""
    return server == WORKFLOWS


def may_be_model_written(server: str) -> bool:
    """Says whether the step's result may be a model's own words, which are no source for a value."""
    return server == WORKFLOWS


def carries_doubts(server: str) -> bool:
    """Says whether the field `doubts` of the step's result lists what is in doubt about it.

    Any other server may mean something else by a field of that name.
    """
    return server in (DATA, SANDBOX, CHARTS, REPORTS, WORKFLOWS)


def holds_data(server: str, tool: str) -> bool:
    """Says whether the step's result is data itself, rather than an account of what there is to be had."""
    if server in (UPLOADS, KNOWLEDGE, DESK, WORKFLOWS):
        return False
    return (server, tool) != (DATA, "list_tables")


def is_query(server: str, tool: str) -> bool:
    """Says whether the step runs SQL, which may read uploads, other steps' tables and databases."""
    return (server, tool) == (DATA, QUERY)


def takes_tables(server: str) -> bool:
    """Says whether the step's arguments may name the table of an earlier step."""
    return server in (DATA, SANDBOX, CHARTS, REPORTS, CHANGES)


def works_out_figures(server: str, tool: str) -> bool:
    """Says whether the step's result may hold totals of other steps' rows."""
    return server == SANDBOX or is_query(server, tool)


def keeps_rows_in_parts(server: str, tool: str) -> bool:
    """Says whether the step's result only describes its table, whose rows a `TableWriter` has stored."""
    return (server, tool) == (DATA, "fetch_all")


def makes_nested_reads(server: str, tool: str) -> bool:
    """Says whether the step may have made reads of its own, which its run does not list."""
    return server == SANDBOX or (server, tool) == (DATA, "fetch_all")


def only_presents(server: str) -> bool:
    """Says whether the step shows, or reads on in, what other steps have found, and so takes the work no further."""
    return server in (CHARTS, REPORTS, DESK)


def is_kept_out_of_audit(server: str) -> bool:
    """Says whether the audit log omits the step's arguments and result.

    Only its own user may read a memory. Admins read the audit log, and the log outlives the memory.
    """
    return server == MEMORIES
