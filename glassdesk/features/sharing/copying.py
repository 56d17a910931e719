"""Stores a reader's own copy of a shared chat. It is one transaction, so a copy is whole or is not there."""

from collections import defaultdict
from typing import Any

from sqlmodel import Session, col, func, select

from glassdesk.core.builtin_servers import MEMORIES
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import SHORT_ID_LENGTH, short_id
from glassdesk.core.users import User
from glassdesk.features.sharing.copied_uploads import bring_uploads
from glassdesk.features.sharing.shared_chat import SharedChat
from glassdesk.store import files, shares, sources, threads
from glassdesk.store.audit import chain
from glassdesk.store.db import statements
from glassdesk.store.db.transactions import lock
from glassdesk.store.records import UNLISTED, RunRecord
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.files import FileRow
from glassdesk.store.tables.runs import MessageRow, StepRow, TablePartRow, ThreadRow

# Other writers wait for a copy on SQLite, so its tables and files are bounded.
MAX_COPY_BYTES = 250_000_000


def store_copy(session: Session, user: User, chat: SharedChat) -> str:
    """Stores the chat's redacted runs under new ids, which it writes into them. Returns the new thread's id."""
    lock(session, user.id)
    lock(session, chat.thread_id)
    original = session.get(ThreadRow, chat.thread_id)
    if original is None or (original.user_id != user.id and not shares.find(session, user, chat.thread_id)):
        raise threads.not_found_error()
    _check_room(session, user, chat)
    bring_uploads(session, user, chat)

    thread = ThreadRow(user_id=user.id, title=chat.title, mode=original.mode)
    thread.author_groups = sorted({*chat.owner.groups, *(original.author_groups or ())})
    statements.add(session, thread)
    # A step keeps the end of its id, so the names of tables in earlier queries and answers stay true.
    step_ids = {step.id: new_id()[:-SHORT_ID_LENGTH] + short_id(step.id) for step in chat.steps}
    _add_closing_notice(chat)
    for number, record in enumerate(chat.records, 1):
        _store_run(session, thread, number, record, step_ids)
    if original.user_id != user.id:
        copy = {"owner": chat.owner.name, "copy": thread.id, "messages": len(chat.records)}
        chain.record(session, "share.copy", chat.thread_id, after=copy)
    return thread.id


def _check_room(session: Session, user: User, chat: SharedChat) -> None:
    in_parts = select(func.sum(func.length(TablePartRow.content))).join(StepRow)
    in_parts = in_parts.where(col(StepRow.run_id).in_([record.run.id for record in chat.records]))
    results = (session.exec(in_parts).one() or 0) + sum(file["size"] for step in chat.steps for file in step.files)
    if results + sum(upload.size for upload in chat.uploads) > MAX_COPY_BYTES:
        raise TooLarge(_("This chat's tables and files are over 250 MB, so it can be read but not copied."))
    if results and results > files.room_for_results(session, user.id):
        raise TooLarge(_("There is no room for this chat's tables and files: delete some of your chats first."))


def _add_closing_notice(chat: SharedChat) -> None:
    last = chat.records[-1]
    text = _(
        "This is your own copy of a chat by %(name)s. From here on it uses your tools and your rights.",
        name=chat.owner.name,
    )
    if last.run.ending is None:
        last.run.ending = "cancelled"
        text += " " + _("What came of its last message was not shared.")
    seq = max(last.run.end_seq, last.messages[-1].seq + 1)
    last.messages.append(MessageRow(run_id=last.run.id, seq=seq, role="notice", text=text))
    last.run.end_seq = seq + 1


def _store_run(session: Session, thread: ThreadRow, number: int, record: RunRecord, step_ids: dict[str, str]) -> None:
    run = record.run
    nested_sources = _list_nested_sources(session, run.id)
    run.sqlmodel_update({"id": new_id(), "thread_id": thread.id, "user_id": thread.user_id, "number": number})
    run.figures = [each | {"source": step_ids.get(each["source"], each["source"])} for each in run.figures]
    statements.add(session, run)

    message_ids: dict[str, str] = defaultdict(new_id)
    for message in record.messages:
        message.id = message_ids[message.id]
        message.run_id = run.id
    statements.add_all(session, record.messages)

    for step in record.steps:
        step.message_id = step.message_id and message_ids[step.message_id]
        step.parent_id = step.parent_id and step_ids[step.parent_id]
        step.run_id = run.id
        _store_step(session, thread.user_id, step, step_ids[step.id])
    if record.steps:
        for source in nested_sources:
            _store_source(session, run.id, source)


def _store_step(session: Session, user_id: str, step: StepRow, step_id: str) -> None:
    """Stores a step with its files and rows. The database copies their contents, which never pass through here."""
    original_id = step.id
    original_files = step.files
    step.id = step_id
    step.files = [file | {"id": new_id()} for file in original_files]
    step.sealed_arguments = session.info["vault"].seal(step.arguments)
    statements.add(session, step)
    for original, file in zip(original_files, step.files, strict=True):
        statements.copy_rows(session, FileRow, {"id": original["id"]}, id=file["id"], user_id=user_id, step_id=step_id)
    if step.table_outline:
        statements.copy_rows(session, TablePartRow, {"step_id": original_id}, user_id=user_id, step_id=step_id)


def _list_nested_sources(session: Session, run_id: str) -> list[sources.Read]:
    reads = select(StepRow.server, StepRow.tool, StepRow.untrusted).distinct()
    reads = reads.where(StepRow.run_id == run_id, StepRow.kind == UNLISTED, StepRow.server != MEMORIES)
    return [sources.Read(*row) for row in session.exec(reads.where(sources.HAS_ANSWERED))]


def _store_source(session: Session, run_id: str, source: sources.Read) -> None:
    """Notes that a step has read from this tool, so that an admin who marks it as untrusted marks the copy too."""
    columns: dict[str, Any] = {"id": new_id(), "run_id": run_id, "kind": UNLISTED, "seq": 0, "changed_seq": 0}
    columns |= {"status": "ok", "duration_ms": 0, "arguments": {}, "sealed_arguments": session.info["vault"].seal({})}
    statements.add(session, StepRow(**columns, **source._asdict()))
