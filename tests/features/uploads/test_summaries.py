"""A document is summarised by its pages, also by a small model."""

import json
import re

import pytest

from glassdesk.features.uploads import note_taking, summaries
from glassdesk.features.uploads.service import call_to_open
from tests.support.in_process import ask, upload, use
from tests.support.samples import TERMS, contract

pytestmark = pytest.mark.slow


async def test_a_document_longer_than_the_window_is_summarised_by_pages(running, model, monkeypatch):
    def notes(request):
        text = " ".join(request["messages"][-1]["content"].split())
        return [" ".join(f"{term} (p. {page})" for page, term in TERMS.items() if term in text) + " Made up (p. 99)"]

    monkeypatch.setattr(model, "reply_to", notes)
    async with running(context_tokens=4000) as runtime:
        await upload(runtime, "contract.pdf", contract())
        step = await use(runtime, "uploads", "summarise_document", file="contract.pdf")
    read = [request["messages"][-1]["content"] for request in model.requests]

    assert all(f"{term} (p. {page})" in step.result for page, term in TERMS.items())
    assert "p. 99" not in step.result
    assert {int(page) for page in re.findall(r"\[Page (\d+)\]", "".join(read))} == set(range(1, 41))
    assert max(map(len, read)) < 4000 * 3.5 / 2


@pytest.mark.parametrize(
    ("message", "is_held"),
    [
        ("Summarize this contract, and put it in a PDF", True),
        ("これを要約して", True),
        ("总结一下这份合同", True),
        ("Don't summarise it.", False),
        ("Find the fee", False),
    ],
)
async def test_a_small_model_is_held_to_an_ordered_summary_of_an_attachment(running, model, message, is_held):
    model.play('[{"reply": "Yes."}]')
    async with running(tool_calling="constrained") as runtime:
        await upload(runtime, "notes.txt", b"The fee is 5.")
        await ask(runtime, message, attached=[call_to_open("notes.txt")])
    offered = json.dumps(model.requests[0]["response_format"])

    assert ("summarise_document" in offered, "search_document" in offered) == (True, not is_held)


async def test_a_small_model_cannot_make_a_summary_again_from_its_notes(running, model):
    model.play('[{"summarise_document": {"file": "notes.txt"}}]', '[{"reply": "Five."}]')
    async with running(tool_calling="constrained") as runtime:
        await upload(runtime, "notes.txt", b"The fee is 5.")
        await ask(runtime, "Summarise this.", attached=[call_to_open("notes.txt")])

    assert ["summarise_document" in json.dumps(each["response_format"]) for each in model.requests] == [True, False]


@pytest.mark.parametrize(
    ("message", "is_bare", "is_passed_on"),
    [
        ("Summarise this contract.", True, True),
        ("Please summarize this contract for me, with page references", True, True),
        ("この契約書を要約してください", True, False),
        ("Summarise this contract in French", False, False),
        ("Summarise this contract, pages 3 to 39", False, False),
    ],
)
async def test_a_small_models_notes_are_its_answer_if_no_more_was_asked(
    running, model, monkeypatch, message, is_bare, is_passed_on
):
    def reply(request):
        if "[Page" in (text := " ".join(request["messages"][-1]["content"].split())) and "attachment" not in text:
            return [json.dumps([term for term in TERMS.values() if term in text] or ["The usual."])]
        is_first = "summarise_document" in json.dumps(request["response_format"])
        return ['[{"summarise_document": {"file": "contract.pdf"}}]' if is_first else '[{"reply": "Retold."}]']

    monkeypatch.setattr(model, "reply_to", reply)
    async with running(tool_calling="constrained", context_tokens=8000) as runtime:
        await upload(runtime, "contract.pdf", contract(5))
        answer = (await ask(runtime, message, attached=[call_to_open("contract.pdf")])).answer

    assert ("focus" not in json.dumps(model.requests[0]["response_format"])) == is_bare
    assert all(f"{term} (p. {page})" in answer for page, term in TERMS.items()) if is_passed_on else answer == "Retold."


async def test_a_small_model_is_held_to_a_few_whole_points_on_each_stretch_of_pages(running, model, monkeypatch):
    echo = "The text is part of a document. Give its most important points."
    broken_off = ("It rambles. " * 20 + "Fee 12,000,000")[: note_taking.POINT_LENGTH]
    monkeypatch.setattr(model, "reply_to", lambda _request: [json.dumps([broken_off, echo, "It is due in 2023."])])
    async with running(tool_calling="constrained", context_tokens=8000) as runtime:
        await upload(runtime, "contract.pdf", contract(5))
        step = await use(runtime, "uploads", "summarise_document", file="contract.pdf")
        schemas = [request["response_format"]["json_schema"]["schema"] for request in model.requests]

        monkeypatch.setattr(model, "reply_to", lambda _request: ['["It never en'])
        failed = await use(runtime, "uploads", "summarise_document", file="contract.pdf", focus="fees")

    assert len(schemas) >= summaries.STRETCHES
    assert all(schema["maxItems"] <= note_taking.MAX_POINTS for schema in schemas)
    assert step.result.count("Fee …") == len(schemas)
    assert echo not in step.result
    assert "2023" not in step.result
    assert (failed.status, "cut off" in failed.result) == ("error", True)


async def test_an_instruction_is_no_note_even_on_a_document_that_has_its_words(running, model, monkeypatch):
    echo, point = "The most important points, with amounts, dates and deadlines first.", "Late amounts bear interest."
    monkeypatch.setattr(model, "reply_to", lambda _request: [json.dumps([echo, point])])
    async with running(tool_calling="constrained", context_tokens=8000) as runtime:
        await upload(runtime, "terms.txt", f"The first dates are deadlines. {point}\n".encode() * 300)
        step = await use(runtime, "uploads", "summarise_document", file="terms.txt")

    assert point in step.result
    assert echo not in step.result
