"""Gives a reader uploads of their own for those of a chat that they copy.

A name may be taken by another of the reader's files. The step that opened the upload then tells its new names,
so that a later query cannot take the reader's own table for the chat's.
"""

import json
from contextlib import suppress
from typing import Any

from sqlmodel import Session

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.core.uploads import find_unused_name
from glassdesk.core.users import User
from glassdesk.features.sharing.attachments import find_opened, list_opening_steps
from glassdesk.features.sharing.shared_chat import SharedChat
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.store.db import statements
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.files import FileRow, UploadPartRow, UploadPreviewRow, UploadRow
from glassdesk.store.tables.runs import StepRow


def bring_uploads(session: Session, user: User, chat: SharedChat) -> None:
    """Copies the chat's uploads, unless uploads are switched off for the user, and points its steps at the copies."""
    copies: dict[str, UploadRow] = {}
    with suppress(Conflict):
        uploads_queries.check_switch(session, user.id)
        for upload in chat.uploads:
            original = uploads_queries.find(session, upload.id)
            if original:
                copies[upload.id] = _copy_upload(session, user, original)
    for step in list_opening_steps(chat.records):
        opened = find_opened(step, chat.uploads)
        if opened and opened.id in copies:
            _point_at_copy(step, opened, copies[opened.id])
        else:
            _say_it_stayed(step)


def _copy_upload(session: Session, user: User, original: UploadRow) -> UploadRow:
    """Returns the user's own upload of this file. One that they have corrected in another way does not serve."""
    digest = original.digest
    while same := uploads_queries.find_same_or_check_room(session, user.id, digest, original.size):
        if _describe_reading(same) == _describe_reading(original):
            return same
        digest += "+"

    name = uploads_queries.find_free_name(session, user.id, original.name)
    kept = original.model_dump(include={"given_name", "size", "pages", "notes", "spelling"})
    copy = UploadRow(**kept, id=new_id(), user_id=user.id, name=name, digest=digest)
    taken = {stored.table.name for stored in uploads_queries.tables_of(session, user.id)}
    for table in original.tables:
        table_name = find_unused_name(table["name"], taken)
        taken.add(table_name)
        copy.tables.append(table | {"name": table_name})

    statements.copy_rows(session, FileRow, {"id": original.id}, id=copy.id, user_id=user.id, name=name)
    statements.add(session, copy)
    statements.copy_rows(session, UploadPartRow, {"upload_id": original.id}, upload_id=copy.id)
    for old, new in _pair_table_names(original, copy).items():
        preview = {"upload_id": original.id, "table_name": old}
        statements.copy_rows(session, UploadPreviewRow, preview, upload_id=copy.id, table_name=new)
    return copy


def _describe_reading(upload: UploadRow) -> list[object]:
    return [upload.spelling, [table | {"name": ""} for table in upload.tables]]


def _pair_table_names(original: UploadRow, copy: UploadRow) -> dict[str, str]:
    return {old["name"]: new["name"] for old, new in zip(original.tables, copy.tables, strict=False)}


def _point_at_copy(step: StepRow, original: UploadRow, copy: UploadRow) -> None:
    step.arguments = step.arguments | {"file": copy.name}
    table_names = _pair_table_names(original, copy)
    renamed = {old: new for old, new in ({original.name: copy.name} | table_names).items() if old != new}
    if not renamed:
        return
    facts = _parse_result(step)
    facts["file"] = copy.name
    for table in facts.get("tables", []):
        table["table"] = table_names.get(table["table"], table["table"])
    notes = [_("In this copy, %(old)s is named %(new)s.", old=old, new=new) for old, new in renamed.items()]
    _store_result(step, facts, notes)


def _say_it_stayed(step: StepRow) -> None:
    facts = _parse_result(step)
    facts.pop("tables", None)
    note = _("This file did not come with the copy. A file or table of yours with the same name is another one.")
    _store_result(step, facts, [note])


def _parse_result(step: StepRow) -> dict[str, Any]:
    with suppress(ValueError):
        return dict(json.loads(step.result or ""))
    return {"file": step.arguments.get("file", "")}


def _store_result(step: StepRow, facts: dict[str, Any], notes: list[str]) -> None:
    step.result = json.dumps(facts | {"notes": [*notes, *facts.get("notes", [])]}, ensure_ascii=False)
