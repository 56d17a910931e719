"""Keeps a server's reply in the protocol's own shape, for an app to read once the gate has masked it."""

import base64
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from glassdesk.core import exact_numbers
from glassdesk.core.apps import ANSWERING_REPLY, APP, OPENING_REPLY, REPLY_TYPE
from glassdesk.core.cleaning import as_storable
from glassdesk.core.tools import File, Result, Tool
from glassdesk.text.masking.files import can_be_masked
from glassdesk.toolbox.mcp.connection import Json

_FIELDS = ("content", "contents", "structuredContent", "isError", "_meta")


def is_read_by_app(tool: Tool, caller: str) -> bool:
    return caller == APP or bool(tool.app_uri)


def add_reply(result: Result, reply: Json, caller: str, scrub: Callable[[str], str]) -> Result:
    """Adds the reply to the result's files. A call that has failed opens no app."""
    if result.is_error and caller != APP:
        return result
    kept = {name: reply[name] for name in _FIELDS if reply.get(name) is not None}
    encoded_texts: list[str] = []
    for name in ("content", "contents"):
        if isinstance(kept.get(name), list):
            kept[name] = [_decode_if_text(block, encoded_texts) for block in kept[name]]
    text = exact_numbers.dumps(kept)
    for encoded in encoded_texts:  # the structured content may repeat it
        text = text.replace(f'"{encoded}"', '"…"')
    file_name = ANSWERING_REPLY if caller == APP else OPENING_REPLY
    file = File(file_name, REPLY_TYPE, as_storable(scrub(text)).encode())
    return replace(result, files=[file, *result.files])


def _decode_if_text(block: Any, encoded_texts: list[str]) -> Any:
    """Turns a text that came as base64 into plain text, since its secrets would otherwise pass the masking."""
    match block:
        case {"resource": dict(resource)}:
            return block | {"resource": _decode_if_text(resource, encoded_texts)}
        case {"blob": str(blob)} if blob and can_be_masked(_media_type_of(block)):
            with suppress(ValueError):
                text = _as_text(base64.b64decode(blob + "==", altchars=b"-_"), _media_type_of(block))
                encoded_texts.append(blob)
                return {name: value for name, value in block.items() if name != "blob"} | {"text": text}
    return block


def _as_text(content: bytes, media_type: str) -> str:
    """Decodes a file. It raises `ValueError` for one of no known type that proves not to be text."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", "replace")
    if media_type == "application/octet-stream":
        return content.decode()
    return content.decode(errors="replace")


def _media_type_of(resource: Json) -> str:
    return str(resource.get("mimeType") or "application/octet-stream").partition(";")[0].strip().lower()
