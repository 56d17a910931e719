"""Puts a file's content in the place of `upload:NAME`, as the call is sent. The record keeps the name."""

import asyncio
import base64
import json
import re
from dataclasses import replace
from typing import Any

from glassdesk.core.apps import APP
from glassdesk.core.arguments import properties_of
from glassdesk.core.errors import Forbidden, GlassdeskError, Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome
from glassdesk.features.uploads import queries
from glassdesk.gate.request import Next, Request
from glassdesk.store import files
from glassdesk.store.tables.files import FileRow
from glassdesk.text.masking.masks import MASK

MAX_BYTES = 25_000_000
# This is a multiple of three, so no piece is padded.
_PIECE_BYTES = 3 * 2**18

_REFERENCE = re.compile(r"upload:\S.{0,300}")
_AS_BASE64 = re.compile(r'(?i)base[ _-]?64|b64|"format": "(?:byte|binary)"|\bblob\b')
_AS_ADDRESS = re.compile(r'(?i)data[ _-]?ur[il]|data:|"format": "uri"')


async def inline_uploads(request: Request, proceed: Next) -> Outcome:
    """Wraps the sending of a call. Built-in tools open files by name, so their calls pass unchanged."""
    room = MAX_BYTES

    async def fill_in(value: Any, hints: str) -> Any:
        nonlocal room
        if isinstance(value, dict):
            return {name: await fill_in(inner, hints) for name, inner in value.items()}
        if isinstance(value, list):
            return [await fill_in(inner, hints) for inner in value]
        if not (isinstance(value, str) and _REFERENCE.fullmatch(value)):
            return value
        file = await _find_file(value, request)
        if await asyncio.to_thread(_is_masked, file):
            raise Invalid(_("%(name)s has masked values, which would take the place of the real ones.", name=file.name))
        room -= len(file.content)
        if room < 0:
            raise TooLarge(_("A call takes files of 25 MB at most."))
        return await asyncio.to_thread(_as_argument, file, hints)

    tool = request.tool
    if tool.is_builtin or "upload:" not in json.dumps(request.arguments):
        return await proceed(request)
    try:
        arguments = {
            name: await fill_in(value, _hints_on(name, tool.schema))
            for name, value in request.outgoing_arguments.items()
        }
    except GlassdeskError as error:
        return Outcome("error", f"{error} " + _("Nothing was changed."))
    return await proceed(replace(request, filled_arguments=arguments))


async def _find_file(name: str, request: Request) -> FileRow:
    if request.ctx.caller == APP:
        raise Forbidden(_("An app cannot send your files."))
    user = request.ctx.user
    await request.db.run(queries.check_switch, user.id)
    file_id = await request.db.run(files.find_id, user.id, request.ctx.thread_id, name)
    return await request.db.run(files.get_owned, user.id, file_id)


def _is_masked(file: FileRow) -> bool:
    return any(MASK.encode(encoding) in file.content for encoding in ("utf-8", "utf-16-le"))


def _hints_on(name: str, schema: dict[str, Any]) -> str:
    """Returns an argument's name and schema as one text, in which to look for the encoding that it wants."""
    hints = json.dumps([name, properties_of(schema).get(name)])
    if "$ref" in hints:
        hints += json.dumps(schema.get("$defs"))
    return hints


def _as_argument(file: FileRow, hints: str) -> str:
    """Encodes a file as the hints ask. If they do not say, UTF-8 text goes as it is, and all else as base64."""
    if _AS_ADDRESS.search(hints):
        return f"data:{file.media_type};base64,{_encode_base64(file.content)}"
    if _AS_BASE64.search(hints) or file.media_type == "application/pdf":
        return _encode_base64(file.content)
    try:
        return file.content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return _encode_base64(file.content)


def _encode_base64(content: bytes) -> str:
    """Encodes a piece at a time, so that other threads can run in between."""
    pieces = (content[start : start + _PIECE_BYTES] for start in range(0, len(content), _PIECE_BYTES))
    return "".join(base64.b64encode(piece).decode() for piece in pieces)
