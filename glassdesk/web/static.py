"""Serves a folder of scripts and styles. Each file is compressed once, and browsers may keep it."""

import asyncio
import gzip
import hashlib
import mimetypes
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fastapi import Request, Response

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _

# For a file whose name changes with its content, and for one that a browser must ask about.
FOR_EVER, WHILE_UNCHANGED = "public, max-age=31536000, immutable", "no-cache"


@dataclass(frozen=True)
class _Packed:
    content: bytes
    tag: str


class Static:
    def __init__(self, folder: Path, keeping: str) -> None:
        self._files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        self._keeping = keeping
        self._packing = asyncio.Lock()  # or a crowd's first requests would each compress it

    async def file(self, name: str, request: Request) -> Response:
        if not (path := self._files.get(name)):
            raise NotFound(_("There is no such file."))
        async with self._packing:
            packed = await asyncio.to_thread(_packed, path)
        headers = {"Cache-Control": self._keeping, "ETag": packed.tag, "Vary": "Accept-Encoding"}
        kind = mimetypes.guess_type(name)[0] or "text/plain"
        if packed.tag in request.headers.get("if-none-match", ""):
            return Response(None, 304, headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(packed.content, 200, headers | {"Content-Encoding": "gzip"}, kind)
        return Response(await asyncio.to_thread(path.read_bytes), 200, headers, kind)


@cache
def _packed(path: Path) -> _Packed:
    content = path.read_bytes()
    return _Packed(gzip.compress(content), f'W/"{hashlib.sha256(content).hexdigest()[:24]}"')
