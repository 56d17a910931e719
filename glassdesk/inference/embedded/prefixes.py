"""Keeps on disk what the embedded model has worked out from the openings that all chats share.

llama.cpp saves and restores the state of its one slot. It compares each prompt with that state token by token, so an
outdated file is never wrong, only of less use.
"""

import asyncio
import hashlib
import json
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx
from langchain_core.messages import BaseMessage, convert_to_openai_messages

log = logging.getLogger(__name__)

# A token takes 74 kB with the built-in model. There is one file for each name of an opening.
MAX_TOKENS = 4096


class Prefixes:
    def __init__(self, folder: Path, key: str) -> None:
        self.folder = folder
        # Every request holds this until the server takes it up, so none comes between reading an opening and saving it.
        self.lock = asyncio.Lock()
        self._key = key
        self._address = ""
        self._model_stamp = ""
        self._read: set[str] = set()

    async def restore(self, address: str, model: Path) -> None:
        """Loads this model's files into a server that has just started, and deletes all others."""
        facts = model.stat()
        self._address = address
        self._model_stamp = _digest([str(model), facts.st_size, facts.st_mtime_ns, version("xllamacpp")])
        self._read = set()
        for path in sorted(self.folder.iterdir()):
            if path.name.startswith(self._model_stamp) and await self._load(path.name):
                self._read.add(path.name)
            else:
                path.unlink(missing_ok=True)

    async def keep(self, name: str, opening: Sequence[BaseMessage]) -> None:
        """Has the model read an opening, unless it has, and saves that. The opening must hold no user's words."""
        messages = convert_to_openai_messages(opening)
        file = f"{self._model_stamp}-{name}-{_digest(messages)}"
        if file in self._read:
            return
        async with self.lock:
            try:
                if file not in self._read:
                    await self._read_and_save(name, file, messages)
            except (httpx.HTTPError, OSError) as error:  # The model only loses time by this.
                log.warning("The model's opening was not saved: %r", error)

    async def _load(self, file: str) -> bool:
        with suppress(httpx.HTTPError):
            await self._post("/slots/0?action=restore", filename=file)
            # An unrelated prompt makes the server move the slot's state into its cache in memory.
            await self._post("/completion", prompt=[0], n_predict=1)
            return True
        return False

    async def _read_and_save(self, name: str, file: str, messages: list[dict[str, Any]]) -> None:
        reply = await self._post("/v1/chat/completions", messages=messages, max_tokens=1)
        self._read.add(file)
        for outdated in self.folder.glob(f"*-{name}-*"):
            outdated.unlink(missing_ok=True)
        length = reply["usage"]["prompt_tokens"]
        if length > MAX_TOKENS:
            return
        partial = self.folder / f"partial-{os.getpid()}"
        try:
            saved = await self._post("/slots/0?action=save", filename=partial.name)
            if saved["n_saved"] == length:
                partial.replace(self.folder / file)
        finally:
            partial.unlink(missing_ok=True)

    async def _post(self, path: str, **body: Any) -> Any:
        headers = {"Authorization": f"Bearer {self._key}"}
        # Reading on a CPU takes minutes, so only connecting has a time limit.
        async with httpx.AsyncClient(timeout=httpx.Timeout(None, connect=30), trust_env=False) as client:
            response = await client.post(self._address + path, json=body, headers=headers)
        return response.raise_for_status().json()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
