"""Says where tests get real models from, and where they keep them."""

import os

import httpx
import platformdirs
import pytest

HUB = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
CACHE = platformdirs.user_cache_path("glassdesk-tests")


def need(name, cached):
    if not any(CACHE.glob(cached)):
        try:
            httpx.get(f"{HUB}/api/models/{name}", timeout=30).raise_for_status()
        except httpx.HTTPError as error:
            pytest.skip(f"{name} cannot be downloaded: {error}")
