"""Takes the embedded model through its stages: absent, downloading, converting, loading and ready."""

import asyncio
import json
import logging
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import httpx

from glassdesk.core.concurrency import Signal, stop
from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.inference.embedded import hub
from glassdesk.inference.embedded.child import run_python_child
from glassdesk.inference.embedded.fetch import fetch, format_gigabytes
from glassdesk.inference.embedded.prefixes import Prefixes

log = logging.getLogger(__name__)

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
# The size is stated here, so that the hub hears nothing from an install that never uses the model.
DEFAULT_MODEL_BYTES = 6_167_501_701
DEFAULT_WINDOW = 8192

Stage = Literal["absent", "downloading", "converting", "loading", "ready", "failed"]


@dataclass(frozen=True)
class Progress:
    stage: Stage
    percent: int = 0
    download_bytes: int | None = None
    error: str = ""

    def describe(self) -> str:
        size = format_gigabytes(self.download_bytes) if self.download_bytes else _("size not known yet")
        return {
            "absent": _("The first message downloads the built-in model (%(size)s, once).", size=size),
            "downloading": _("Downloading the built-in model: %(n)d%% of %(size)s", n=self.percent, size=size),
            "converting": _("Converting the built-in model: %(n)d%%", n=self.percent),
            "loading": _("Loading the built-in model"),
            "ready": _("The built-in model is ready."),
            "failed": self.error,
        }[self.stage]


class EmbeddedModel:
    def __init__(self, name: str, settings: Settings, changes: Signal) -> None:
        self.name = name
        self.window = settings.context_tokens or DEFAULT_WINDOW
        self.key = secrets.token_urlsafe()
        self.prefixes = Prefixes(settings.data_dir / "prefixes", self.key)
        self._settings = settings
        self._changes = changes
        self._address = ""
        self.is_warm = False  # it has read its instructions
        self._task: asyncio.Task[None] | None = None

        self.path = Path(name).expanduser()
        is_path = self.path.is_file() or self.path.is_absolute() or "/" not in name or name[0] == "."
        self._from_hub = not is_path
        if self._from_hub:
            stem = name.removesuffix(".gguf").replace("/", "--")
            self.path = settings.cache_dir / "models" / f"{stem}.gguf"
        size = DEFAULT_MODEL_BYTES if name == DEFAULT_MODEL else None
        self.progress = Progress("absent" if self.needs_download else "loading", download_bytes=size)

    @property
    def needs_download(self) -> bool:
        return self._from_hub and not self.path.exists()

    async def look_up_size(self) -> None:
        if self.progress.download_bytes is None:
            with suppress(httpx.HTTPError, ModelError):  # the download itself will say what is wrong
                async with hub.connect(self._settings) as client:
                    size = sum(file.size for file in await hub.list_files(client, self.name))
                self._report(replace(self.progress, download_bytes=size))

    async def address(self) -> str:
        """Starts the model if need be, and returns where it listens. Preparation goes on if the caller is cancelled."""
        if self._task is None or self._task.done():
            self._report(replace(self.progress, stage="downloading" if self.needs_download else "loading"))
            self._task = asyncio.create_task(self._run())
        await self._changes.until(lambda: self.progress.stage in ("ready", "failed"))
        if self.progress.stage == "failed":
            raise ModelError(self.progress.error)
        return self._address

    def note_warm(self) -> None:
        if not self.is_warm:
            self.is_warm = True
            self._changes.notify()

    async def wait_until_warm(self) -> None:
        await self._changes.until(lambda: self.is_warm)

    async def close(self) -> None:
        await stop(self._task)

    async def _run(self) -> None:
        failure = _("The built-in model was shut down.")
        try:
            if self.needs_download:
                await fetch(self.name, self.path, self._settings, self._report_fetch)
            failure = await self._serve()
        except ModelError as error:
            failure = str(error)
        except Exception as error:
            log.exception("The embedded model failed")
            failure = _("The built-in model failed (%(cause)r): see the server's log.", cause=error)
        finally:
            self.progress = replace(self.progress, stage="failed", percent=0, error=failure)
            self._changes.notify()
        log.warning(failure)

    async def _serve(self) -> str:
        """Runs llama.cpp until it exits, and says why it did."""
        if not self.path.is_file():
            return _("There is no model file at %(path)s: correct the model's name.", path=self.path)
        self.is_warm = False
        self._report(Progress("loading"))
        threads = self._settings.model_threads
        options = {"path": str(self.path), "key": self.key, "window": self.window, "threads": threads}
        options["prefix_folder"] = str(self.prefixes.folder)
        self.prefixes.folder.mkdir(parents=True, exist_ok=True)
        async with run_python_child(f"{__package__}.llama") as child:
            child.input.write(json.dumps(options).encode() + b"\n")
            async for line in child.output:
                if line.startswith(b"http"):
                    self._address = line.decode().strip()
                    await self.prefixes.restore(self._address, self.path)
                    self._report(Progress("ready"))
            cause = await child.failure() or ""
        if "libgomp" in cause:
            return _("The built-in model needs the system package libgomp1: install it and try again.")
        return _("The built-in model stopped (%(cause)s): send your message again to restart it.", cause=cause)

    def _report_fetch(self, stage: Stage, fraction: float, size: int) -> None:
        self._report(Progress(stage, int(fraction * 100), size))

    def _report(self, progress: Progress) -> None:
        before = self.progress
        self.progress = progress
        if progress != before:
            self._changes.notify()
        # The log gets a line for each stage, and for every five percent.
        if progress.stage != before.stage or progress.percent // 5 != before.percent // 5:
            log.info(progress.describe())
