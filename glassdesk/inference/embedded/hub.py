"""Downloads a model's files from the Hugging Face hub.

The hub's own client starts a file afresh in each process, so resuming is done here, with a Range request.
"""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import httpx

from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings

_CHECKPOINT_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


@dataclass(frozen=True)
class HubFile:
    url: str
    name: str
    size: int
    sha256: str | None


def connect(settings: Settings) -> httpx.AsyncClient:
    token = settings.hub_token
    headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
    return httpx.AsyncClient(
        base_url=settings.hub_url,
        headers={"Accept-Encoding": "identity", **headers},
        follow_redirects=True,
        timeout=httpx.Timeout(120, connect=15),
    )


async def list_files(hub: httpx.AsyncClient, name: str) -> list[HubFile]:
    """Lists the files that `owner/repository` or `owner/repository/file.gguf` needs, the smallest first."""
    parts = name.split("/")
    repository = "/".join(parts[:2])
    named_file = "/".join(parts[2:])
    reply = await hub.get("/".join([f"/api/models/{repository}/tree/main", *parts[2:-1]]))
    if reply.status_code in (401, 403, 404):
        raise ModelError(_("The hub does not give out %(name)s: check the name, or set HF_TOKEN.", name=repository))
    files = [
        HubFile(
            url=f"/{repository}/resolve/main/{entry['path']}",
            name=PurePosixPath(entry["path"]).name,
            size=entry["size"],
            sha256=entry.get("lfs", {}).get("oid"),
        )
        for entry in reply.raise_for_status().json()
        if _is_needed(entry["path"], named_file)
    ]
    if not any(file.name.endswith((".safetensors", ".gguf")) for file in files):
        raise ModelError(_("%(name)s holds no weights: name a file, as owner/repository/file.gguf.", name=name))
    return sorted(files, key=lambda file: file.size)


def _is_needed(path: str, named_file: str) -> bool:
    if named_file:
        return path == named_file
    return path in _CHECKPOINT_FILES or path.endswith(".safetensors")


def bytes_held(file: HubFile, folder: Path) -> int:
    path = folder / file.name
    return path.stat().st_size if path.exists() else 0


async def download(hub: httpx.AsyncClient, file: HubFile, folder: Path, progress: Callable[[], None]) -> None:
    path = folder / file.name
    held = bytes_held(file, folder)
    if held < file.size:
        headers = {"Range": f"bytes={held}-"} if held else {}
        async with hub.stream("GET", file.url, headers=headers) as reply:
            resumed = reply.raise_for_status().status_code == httpx.codes.PARTIAL_CONTENT
            with path.open("ab" if resumed else "wb") as out:
                async for chunk in reply.aiter_bytes(1 << 20):
                    await asyncio.to_thread(out.write, chunk)
                    progress()
    if not await asyncio.to_thread(_is_intact, file, path):
        path.unlink()
        raise ModelError(_("%(name)s arrived damaged: send your message again to fetch it anew.", name=file.name))


def _is_intact(file: HubFile, path: Path) -> bool:
    if not file.sha256:
        return path.stat().st_size == file.size
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == file.sha256
