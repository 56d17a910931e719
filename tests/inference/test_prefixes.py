"""What the embedded model has read of the shared openings outlasts a restart. A stand-in plays llama.cpp's slot."""

import asyncio
import json
import struct

import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.embedded.prefixes import MAX_TOKENS, Prefixes
from glassdesk.inference.providers import build_embedded
from tests.support.loopback import Service
from tests.support.scripted_model import Pause


class Slot(Service):
    """Each letter is a token."""

    def __init__(self, folder):
        self.folder, self.state, self.read, self.restored, self.pause = folder, "", [], [], None

    def handle(self, http):
        body = http.body()
        if "messages" in body:
            self.state = body["messages"][0]["content"]
            self.read.append(self.state)
            if self.pause:
                self.pause.reached.set()
                self.pause.released.wait(60)
            choice = {"index": 0, "message": {"role": "assistant", "content": "."}, "finish_reason": "stop"}
            return http.json({"choices": [choice], "usage": {"prompt_tokens": len(self.state)}})
        if "save" in http.path:
            (self.folder / body["filename"]).write_text(json.dumps(self.state))
        if "restore" in http.path:
            content = (self.folder / body["filename"]).read_text()
            if not content.endswith('"'):
                return http.json({}, 400)
            self.restored.append(json.loads(content))
        return http.json({"n_saved": len(self.state)})


@pytest.fixture
def slot(tmp_path):
    (tmp_path / "prefixes").mkdir()
    (tmp_path / "model.gguf").write_text("weights")
    with Slot(tmp_path / "prefixes") as slot:
        yield slot


async def restart(slot):
    slot.read, slot.restored = [], []
    prefixes = Prefixes(slot.folder, "key")
    await prefixes.restore(slot.url, slot.folder.parent / "model.gguf")
    return prefixes


def saved_in(slot):
    return sorted(json.loads(path.read_text()) for path in slot.folder.iterdir())


async def test_an_opening_is_read_once_and_replaced_when_it_changes(slot):
    await (await restart(slot)).keep("chat", [SystemMessage("old")])

    prefixes = await restart(slot)
    await prefixes.keep("chat", [SystemMessage("old")])
    assert (slot.restored, slot.read) == (["old"], [])

    await prefixes.keep("chat", [SystemMessage("new")])
    await prefixes.keep("long", [SystemMessage("x" * (MAX_TOKENS + 1))])
    assert saved_in(slot) == ["new"]


@pytest.mark.parametrize("changed", ["model.gguf", "prefixes/*"])
async def test_a_file_that_is_damaged_or_of_another_model_is_deleted(slot, changed):
    await (await restart(slot)).keep("chat", [SystemMessage("old")])
    next(slot.folder.parent.glob(changed)).write_text("something else")

    await restart(slot)

    assert (slot.restored, saved_in(slot)) == ([], [])


async def test_a_users_request_waits_until_the_opening_is_saved(slot):
    prefixes = await restart(slot)
    model = build_embedded(ModelChoice(provider="local", name=""), slot.url, "key", 8192, 1, prefixes)
    slot.pause = Pause()
    keeping = asyncio.create_task(prefixes.keep("chat", [SystemMessage("shared")]))
    await asyncio.to_thread(slot.pause.wait)

    asking = asyncio.create_task(model.chat.ainvoke([HumanMessage("secret")]))
    while not prefixes.lock._waiters and len(slot.read) == 1:
        await asyncio.sleep(0.01)
    slot.pause.release()
    await asyncio.gather(keeping, asking)

    assert (slot.read, saved_in(slot)) == (["shared", "secret"], ["shared"])


def test_the_date_is_taken_out_of_the_chat_template(tmp_path):
    pytest.importorskip("xllamacpp", reason="llama.cpp needs libgomp1.", exc_type=ImportError)
    from glassdesk.inference.embedded.llama import read_template_without_date

    path = tmp_path / "model.gguf"
    for template, wanted in [(rb'a{{- "Today Date: " ~ today ~ "\n" -}}b', "ab"), (b"another model's", "")]:
        path.write_bytes(b"GGUF tokenizer.chat_template" + struct.pack("<IQ", 8, len(template)) + template + b"rest")
        assert read_template_without_date(str(path)) == wanted
