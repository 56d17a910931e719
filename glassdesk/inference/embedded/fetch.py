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
from glassdesk.inference.embedded.child import run_python_child
from glassdesk.inference.embedded.families import family_of

Report = Callable[[Literal["downloading", "converting"], float, int], None]

# The converted file is about this share of the download: its weights have 4 bits for 16, and its embeddings 8.
_CONVERTED_SHARE = 0.35


def format_gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


async def fetch(name: str, target: Path, settings: Settings, report: Report) -> None:
    """Downloads and converts the model, unless `target` exists.

    It calls `report` with the stage, the fraction of it that is done, and the download's size.
    """
    folder = target.with_suffix(".download")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(target.with_suffix(".lock")):
            if not target.exists():
                folder.mkdir(exist_ok=True)
                files = await _download(name, folder, settings, report)
                gguf_file = await _convert_if_needed(files, folder, report)
                gguf_file.replace(target)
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

        def count_held() -> int:
            return sum(hub.bytes_held(file, folder) for file in files)

        needed: float = size - count_held()
        if not name.endswith(".gguf"):
            needed += size * _CONVERTED_SHARE
        if shutil.disk_usage(folder).free < needed:
            raise OSError(errno.ENOSPC, _("it needs %(size)s of free disk space", size=format_gigabytes(needed)))
        for file in files:
            await hub.download(client, file, folder, lambda: report("downloading", count_held() / size, size))
            if file.name == "config.json":  # refuse a model that we cannot convert before its weights come
                family_of(json.loads((folder / file.name).read_bytes()))
        return files


async def _convert_if_needed(files: list[hub.HubFile], folder: Path, report: Report) -> Path:
    if files[0].name.endswith(".gguf"):
        return folder / files[0].name
    converted = folder / "converted.gguf"
    size = sum(file.size for file in files)
    async with run_python_child(f"{__package__}.convert", str(folder), str(converted)) as child:
        async for line in child.output:
            report("converting", float(line), size)
        failure = await child.failure()
        if failure:
            raise ModelError(
                _(
                    "The model could not be converted (%(cause)s): make sure that memory and disk "
                    "are free, and send your message again.",
                    cause=failure,
                )
            )
    return converted
