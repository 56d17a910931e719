"""Turns a hub name into one GGUF file in the cache, and keeps nothing else."""

import asyncio
import errno
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import httpx
from filelock import AsyncFileLock

from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.inference.embedded import hub
from glassdesk.inference.embedded.child import python_child
from glassdesk.inference.embedded.families import family_of

Report = Callable[[Literal["downloading", "converting"], float, int], None]

# Four bits for sixteen, with embeddings at eight.
_CONVERTED_SHARE = 0.35


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


async def fetch(name: str, target: Path, settings: Settings, report: Report) -> None:
    """Calls `report` with the stage, the fraction of it that is done, and the download's size."""
    folder = target.with_suffix(".download")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(target.with_suffix(".lock")):
            if not target.exists():
                folder.mkdir(exist_ok=True)
                files = await _download(name, folder, settings, report)
                (await _as_gguf(files, folder, report)).replace(target)
                await asyncio.to_thread(shutil.rmtree, folder)
    except httpx.HTTPError as error:
        raise ModelError(
            _(
                "The model could not be downloaded from %(hub)s: check the connection and send your "
                "message again to resume, or connect a provider under Admin, Model.",
                hub=settings.hub_url,
            )
        ) from error
    except OSError as error:
        raise ModelError(
            _(
                "The model could not be saved in %(folder)s (%(cause)s): make room there, or set "
                "GLASSDESK_CACHE_DIR, and send your message again.",
                folder=target.parent,
                cause=error.strerror,
            )
        ) from error


async def _download(name: str, folder: Path, settings: Settings, report: Report) -> list[hub.HubFile]:
    async with hub.connect(settings) as client:
        files = await hub.list_files(client, name)
        size = sum(file.size for file in files)

        def held() -> int:
            return sum(hub.bytes_held(file, folder) for file in files)

        needed = size - held() + (0 if name.endswith(".gguf") else size * _CONVERTED_SHARE)
        if shutil.disk_usage(folder).free < needed:
            raise OSError(errno.ENOSPC, _("it needs %(size)s of free disk space", size=gigabytes(needed)))
        for file in files:
            await hub.download(client, file, folder, lambda: report("downloading", held() / size, size))
            if file.name == "config.json":  # refuse a model that we cannot convert before its weights come
                family_of(json.loads((folder / file.name).read_bytes()))
        return files


async def _as_gguf(files: list[hub.HubFile], folder: Path, report: Report) -> Path:
    if files[0].name.endswith(".gguf"):
        return folder / files[0].name
    converted, size = folder / "converted.gguf", sum(file.size for file in files)
    async with python_child(f"{__package__}.convert", str(folder), str(converted)) as child:
        async for line in child.output:
            report("converting", float(line), size)
        if failure := await child.failure():
            raise ModelError(
                _(
                    "The model could not be converted (%(cause)s): make sure that memory and disk "
                    "are free, and send your message again.",
                    cause=failure,
                )
            )
    return converted
