"""Reads what a thread has read and sent so far, which the gate needs in order to judge the next call."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam
from sqlmodel import Session, and_, col, func, or_, select

from glassdesk.core.builtin_servers import DATA, QUERY
from glassdesk.core.samples import SAMPLE_DATABASE
from glassdesk.core.steps import OPEN, StepStatus
from glassdesk.core.tools import table_name
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.files import DatabaseRow, FileRow, UploadRow
from glassdesk.store.tables.runs import RunRow, StepRow


class Read(NamedTuple):
    server: str
    tool: str
    untrusted: bool  # as things stood when it was read


class Queries(NamedTuple):
    """This is a thread's SQL, with the names that tell what it has read."""

    texts: set[str]
    step_tables: set[str]  # those of the thread's own steps
    uploaded_tables: set[str]
    databases: set[str]


class Write(NamedTuple):
    sealed_arguments: str
    status: StepStatus
    is_sent: bool
    is_of_same_run: bool
    is_replaced: bool  # an edit has taken its run out of the thread


_READ = (col(StepRow.server), col(StepRow.tool), col(StepRow.untrusted))
HAS_ANSWERED = or_(col(StepRow.untrusted), col(StepRow.status) == "cached", col(StepRow.duration_ms).is_not(None))
_READS = (
    select(*_READ)
    .join(RunRow)
    .where(RunRow.thread_id == bindparam("thread"), col(RunRow.number).is_not(None), HAS_ANSWERED)
    .group_by(*_READ)
    .order_by(func.min(RunRow.number), func.min(StepRow.seq))
)


@reading
def list_reads(session: Session, thread_id: str) -> list[Read]:
    """Lists the tools that have answered in the thread, the earliest first."""
    return [Read(*row) for row in session.exec(_READS, params={"thread": thread_id})]


@reading
def read_queries(session: Session, user_id: str, thread_id: str) -> Queries:
    in_thread = (col(RunRow.thread_id) == thread_id, col(RunRow.number).is_not(None))
    queries = select(StepRow.arguments).filter_by(server=DATA, tool=QUERY).join(RunRow).where(*in_thread, HAS_ANSWERED)
    uploads = session.exec(select(UploadRow.tables).where(UploadRow.user_id == user_id))
    return Queries(
        texts={str(arguments.get("sql", "")) for arguments in session.exec(queries)},
        step_tables=set(map(table_name, session.exec(select(StepRow.id).join(RunRow).where(*in_thread)))),
        uploaded_tables={table["name"] for tables in uploads for table in tables},
        databases={SAMPLE_DATABASE, *session.exec(select(DatabaseRow.name))},
    )


@reading
def has_asked_model(session: Session, run_id: str) -> bool:
    """Tells whether a model has had a part in the run: as its assistant, or in a step of a workflow or a routine."""
    if session.get_one(RunRow, run_id).assistant is not None:
        return True
    return session.exec(select(StepRow.id).filter_by(run_id=run_id, kind="model").limit(1)).first() is not None


@reading
def list_other_writes(session: Session, step_id: str) -> list[Write]:
    """Lists the thread's other calls of the step's tool that were sent, or are open and ahead of it in its run."""
    own = select(StepRow.server, StepRow.tool, StepRow.seq, RunRow).join(RunRow).where(StepRow.id == step_id)
    if (found := session.exec(own).first()) is None:
        return []
    server, tool, seq, run = found
    is_of_same_run = col(RunRow.id) == run.id
    is_ahead = and_(is_of_same_run, col(StepRow.seq) < seq, col(StepRow.status).in_(OPEN))
    others = select(StepRow.sealed_arguments, StepRow.status, StepRow.may_have_written)
    writes = others.add_columns(is_of_same_run, col(RunRow.number).is_(None)).join(RunRow)
    writes = writes.where(
        col(RunRow.thread_id) == run.thread_id,
        col(StepRow.server) == server,
        col(StepRow.tool) == tool,
        col(StepRow.id) != step_id,
        or_(col(StepRow.may_have_written), is_ahead),
    )
    return [Write(*row) for row in session.connection().execute(writes)]


@reading
def read_contents(session: Session, user_id: str, file_ids: Sequence[str]) -> dict[str, bytes]:
    files = select(FileRow.id, FileRow.content).where(FileRow.user_id == user_id, col(FileRow.id).in_(file_ids))
    return dict(session.exec(files).all())
