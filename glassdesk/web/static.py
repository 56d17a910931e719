"""Serves a folder of scripts and styles. Each file is compressed once, and browsers may keep it."""

import asyncio
import gzip
import hashlib
import mimetypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fastapi import Request, Response

from glassdesk.core.assets import ASSETS
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _

# This is the Cache-Control of a file whose name changes with its content.
FOR_EVER = "public, max-age=31536000, immutable"
# With this one, a browser asks each time whether the file has changed.
WHILE_UNCHANGED = "no-cache"

# An edit makes what is served from what a file holds.
Edit = Callable[[bytes], bytes]


@dataclass(frozen=True)
class _Compressed:
    content: bytes
    etag: str


class StaticFolder:
    def __init__(self, folder: Path, cache_control: str, edit: Edit = bytes) -> None:
        self._edit = edit
        self._files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        self._cache_control = cache_control
        self._compressing = asyncio.Lock()  # or a crowd's first requests would each compress the file

    async def serve(self, name: str, request: Request) -> Response:
        path = self._files.get(name)
        if path is None:
            raise NotFound(_("There is no such file."))
        async with self._compressing:
            compressed = await asyncio.to_thread(_compress, path, self._edit)
        headers = {"Cache-Control": self._cache_control, "ETag": compressed.etag, "Vary": "Accept-Encoding"}
        media_type = mimetypes.guess_type(name)[0] or "text/plain"
        if compressed.etag in request.headers.get("if-none-match", ""):
            return Response(None, 304, headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(compressed.content, 200, headers | {"Content-Encoding": "gzip"}, media_type)
        return Response(await asyncio.to_thread(gzip.decompress, compressed.content), 200, headers, media_type)


def reply_unless_kept(request: Request, reply: Response) -> Response:
    """Lets a browser keep the reply, and sends only "not modified" if the browser has the same one."""
    headers = {"Cache-Control": WHILE_UNCHANGED, "ETag": _etag_of(bytes(reply.body))}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(None, 304, headers)
    reply.headers.update(headers)
    return reply


@cache
def version_of_folder(folder: Path) -> str:
    """Returns a digest that changes with any file in the folder."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:12]


def lasting_path_of(folder: Path = ASSETS / "public") -> str:
    """Returns the address of `public/` under which a browser never has to ask whether a file has changed."""
    return f"/public-{version_of_folder(folder)}"


@cache
def _compress(path: Path, edit: Edit) -> _Compressed:
    content = edit(path.read_bytes())
    return _Compressed(gzip.compress(content), _etag_of(content))


def _etag_of(content: bytes) -> str:
    return f'W/"{hashlib.sha256(content).hexdigest()[:24]}"'
