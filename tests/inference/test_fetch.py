"""Downloading from a stand-in for the hub."""

import hashlib
import json
import random
import socket

import pytest

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import ModelError
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.embedded.fetch import fetch
from glassdesk.inference.embedded.model import EmbeddedModel
from glassdesk.wiring import build_runtime
from tests.support.in_process import settings_in
from tests.support.loopback import Service

WEIGHTS = random.Random(0).randbytes(3 << 20)
FILES = {"m.gguf": WEIGHTS, "model.safetensors": WEIGHTS, "config.json": json.dumps({"model_type": "gpt2"}).encode()}


class Hub(Service):
    def __init__(self):
        self.break_at, self.honours_range, self.damage, self.size_factor, self.asked = None, True, b"", 1, []

    def handle(self, http):
        if "/a/b/" not in http.path:
            return http.json({}, 401)
        if http.path.startswith("/api/"):
            return http.json([self.entry(name, content) for name, content in FILES.items()])
        name = http.path.rpartition("/")[2]
        start = int(http.headers.get("range", "bytes=0-")[6:-1]) if self.honours_range else 0
        self.asked.append((name, start))
        content = (self.damage + FILES[name][len(self.damage) :])[start:]
        http.begin(206 if start else 200, content_length=len(content))
        return http.wfile.write(content[: self.break_at])

    def entry(self, name, content):
        return {
            "path": name,
            "size": len(content) * self.size_factor,
            "lfs": {"oid": hashlib.sha256(content).hexdigest()},
        }


@pytest.fixture
def hub():
    with Hub() as hub:
        yield hub


@pytest.fixture
def get(hub, tmp_path):
    async def get(name="a/b/m.gguf"):
        fractions = []
        settings = settings_in(tmp_path, hub_url=hub.url)
        await fetch(name, tmp_path / "m.gguf", settings, lambda stage, fraction, size: fractions.append(fraction))
        return fractions

    return get


@pytest.mark.parametrize(("honours_range", "second_start"), [(True, 2 << 20), (False, 0)])
async def test_an_interrupted_download_resumes_and_only_the_model_is_kept(
    hub, get, tmp_path, honours_range, second_start
):
    hub.break_at, hub.honours_range = 2 << 20, honours_range
    with pytest.raises(ModelError, match="send your message again to resume"):
        await get()
    hub.break_at = None

    assert (await get())[-1] == 1
    assert hub.asked == [("m.gguf", 0), ("m.gguf", second_start)]
    assert (tmp_path / "m.gguf").read_bytes() == WEIGHTS
    assert [path.name for path in tmp_path.rglob("*") if path.suffix != ".lock"] == ["m.gguf"]


async def test_a_damaged_file_is_fetched_anew(hub, get, tmp_path):
    hub.damage = b"damage"
    with pytest.raises(ModelError, match="arrived damaged"):
        await get()
    hub.damage = b""
    await get()
    assert (tmp_path / "m.gguf").read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("name", "size_factor", "sentence"),
    [("a/b", 1, "name a GGUF file"), ("x/y", 1, "check the name"), ("a/b/m.gguf", 10**12, "free disk space")],
)
async def test_what_cannot_work_is_refused_before_any_weights_come(hub, get, name, size_factor, sentence):
    hub.size_factor = size_factor
    with pytest.raises(ModelError, match=sentence):
        await get(name)
    assert {name for name, _start in hub.asked} <= {"config.json"}


@pytest.mark.parametrize(("exists", "sentence"), [(False, "no model file"), (True, "stopped|libgomp1")])
async def test_a_missing_or_broken_file_is_explained(tmp_path, exists, sentence):
    if exists:
        (tmp_path / "m.gguf").write_bytes(WEIGHTS)
    with pytest.raises(ModelError, match=sentence):
        await EmbeddedModel(str(tmp_path / "m.gguf"), settings_in(tmp_path), Signal()).address()


async def test_a_message_that_waits_for_the_download_goes_to_a_provider_connected_meanwhile(tmp_path, model):
    model.play("From the provider")
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        settings = settings_in(tmp_path, hub_url=f"http://127.0.0.1:{silent_hub.getsockname()[1]}")
        async with build_runtime(settings).running() as runtime:
            admin = await runtime.accounts.first_admin()
            run = await runtime.sessions.start(admin, "Hello", caller="api")
            await runtime.changes.until(lambda: runtime.models.embedded.progress.stage == "downloading")
            await runtime.models.choose(ModelChoice(provider="openai", name="m", base_url=model.url))
            await run.settled()

            assert (await runtime.sessions.report(admin, run.id)).answer == "From the provider"
