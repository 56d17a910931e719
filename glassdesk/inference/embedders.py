"""What turns texts into vectors: a model on this machine, run by fastembed, or an OpenAI-compatible service."""

import asyncio
import json
import os
import re
import shutil
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from filelock import AsyncFileLock
from numpy.typing import NDArray

from glassdesk.core.errors import ModelError
from glassdesk.core.settings import Settings
from glassdesk.inference.embedded.child import python_child

Vectors = NDArray[np.float32]  # a row for each text
Embedder = Callable[[Sequence[str]], Awaitable[Vectors]]

# Shorter than any search waits, so that a service that hangs is seen to have failed.
SERVICE_SECONDS = 10


def folder_of(name: str, settings: Settings) -> Path:
    return settings.cache_dir / "embeddings" / re.sub(r"[/\\:]+", "--", _source(name)).strip("-")


async def local(name: str, settings: Settings) -> Embedder:
    """`name` is a repository on the hub, or a folder."""
    folder = folder_of(name, settings)
    folder.parent.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(f"{folder}.lock"):
        if not folder.exists():
            await _fetch(name, folder, settings)
    # Half the cores, since two models may answer one query at once.
    model = await asyncio.to_thread(_load, folder, settings.model_threads or max((os.cpu_count() or 1) // 2, 1))
    return lambda texts: asyncio.to_thread(lambda: np.stack(list(model.embed(texts))))


def service(name: str, client: httpx.AsyncClient) -> Embedder:
    async def embed(texts: Sequence[str]) -> Vectors:
        reply = await client.post("embeddings", json={"model": name, "input": list(texts)})
        rows = {row["index"]: row["embedding"] for row in reply.raise_for_status().json()["data"]}
        return np.array([rows[place] for place in range(len(texts))], np.float32)

    return embed


def service_client(settings: Settings) -> httpx.AsyncClient:
    """OpenAI's key goes only where OpenAI's requests do."""
    url = settings.embedding_url or settings.openai_base_url or "https://api.openai.com/v1"
    key = settings.embedding_key or (None if settings.embedding_url else settings.openai_api_key)
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    return httpx.AsyncClient(base_url=url, headers=headers, timeout=SERVICE_SECONDS)


def _source(name: str) -> str:
    return str(Path(name).expanduser().resolve()) if name[0] in "~." else name


async def _fetch(name: str, folder: Path, settings: Settings) -> None:
    for interrupted in folder.parent.glob(f"{folder.name}.part-*"):
        await asyncio.to_thread(shutil.rmtree, interrupted)
    token = settings.hub_token and settings.hub_token.get_secret_value()
    options = {"name": _source(name), "target": str(folder), "hub_url": settings.hub_url, "token": token}
    async with python_child(f"{__package__}.embedded.encoder") as child:
        child.input.write(json.dumps(options).encode() + b"\n")
        if failure := await child.failure():
            raise ModelError(failure)


def _load(folder: Path, threads: int | None) -> Any:
    """fastembed takes half a second to import, so only on use."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name, pooling = str(folder), folder / "pooling.json"
    is_first_token = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    if name not in [model["model"] for model in TextEmbedding.list_supported_models()]:
        width = json.loads((folder / "config.json").read_bytes())["hidden_size"]
        kind = PoolingType.CLS if is_first_token else PoolingType.MEAN
        TextEmbedding.add_custom_model(name, kind, True, ModelSource(hf=name), width, "model.onnx")
    return TextEmbedding(name, str(folder.parent), threads, specific_model_path=name)
