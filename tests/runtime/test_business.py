"""The business tools that need other settings or a tool of the test's own."""

import base64
import json
import re
from dataclasses import replace

import pytest
from pydantic import SecretStr

from glassdesk.core.tools import File, Result
from glassdesk.core.uploads import Spelling
from glassdesk.features.data import sandbox, sql_runner
from glassdesk.features.uploads import note_taking, summaries
from glassdesk.features.uploads.service import Uploads, call_to_open
from glassdesk.gate.request import Call
from glassdesk.store import files
from glassdesk.toolbox import results
from tests.support import scripted_model
from tests.support.in_process import ask
from tests.support.loopback import free_port
from tests.support.post_office import PostOffice, Searxng
from tests.support.samples import SALES, TERMS, contract, picture, text_of

pytestmark = pytest.mark.slow

LETTER = {"to": ["bo@example.com"], "subject": "Hello", "body": "你好"}


async def use(runtime, server, tool, thread_id=None, **arguments):
    """Approves if it is asked."""
    admin = await runtime.accounts.first_admin()
    run = await runtime.sessions.start_call(admin, Call(server, tool, arguments), caller="api", thread_id=thread_id)
    await run.settled()
    if asked := (await runtime.sessions.report(admin, run.id)).steps[0].approval:
        await runtime.gate.decide(admin, asked.id, "approve")
    await run.task
    return (await runtime.sessions.report(admin, run.id)).steps[0]


async def upload(runtime, name, content):
    return await runtime.service(Uploads).add(await runtime.accounts.first_admin(), name, content, Spelling())


@pytest.fixture
def post():
    with PostOffice() as office:
        yield office


@pytest.fixture
async def mailing(running, post):
    async with running(smtp_url=SecretStr(post.url), mail_from="Desk <desk@example.com>") as runtime:
        yield runtime


async def test_mail_is_a_change_and_its_text_stays_out_of_its_headers(mailing, post):
    await upload(mailing, "売上.csv", SALES.encode())
    subject = "Hi\r\nBcc: eve@example.org =?utf-8?q?=0D=0AX:_y?="
    step = await use(mailing, "mailer", "send_mail", **LETTER | {"subject": subject}, attachments=["売上.csv"])
    ((recipients, message),) = post.received
    (attached,) = message.iter_attachments()

    assert (step.status, step.may_have_written, step.approved_by) == ("ok", True, "admin")
    assert (recipients, message["Bcc"], message["X"]) == (["bo@example.com"], None, None)
    assert message.get_body().get_content().strip() == "你好"
    assert (attached.get_filename(), attached.get_payload(decode=True)) == ("売上.csv", SALES.encode())


async def test_mail_stays_in_the_allowed_domains_and_nobody_is_asked_in_vain(mailing, post):
    others = [
        "eve@example.org",
        "eve@example.com.example.org",
        "eve%example.org@example.com",
        "a@example.org,b@example.com",
    ]
    for address in others:
        step = await use(mailing, "mailer", "send_mail", **LETTER, cc=[address])
        assert (step.status, step.approval, address in step.result) == ("error", None, True)
    assert post.received == []


async def test_the_step_says_truly_what_became_of_a_mail(mailing, post):
    async def send(**changes):
        step = await use(mailing, "mailer", "send_mail", **LETTER | changes)
        return step.status, step.may_have_written, step.result

    assert "550" in json.loads((await send(cc=["gone@example.com"]))[2])["refused"]["gone@example.com"]
    assert (await send(to=["gone@example.com"]))[:2] == ("error", False)
    assert (await send(attachments=["missing.pdf"]))[:2] == ("error", False)
    assert (await send(subject="Power cut"))[:2] == ("unknown", True)
    assert len(post.received) == 2
    for address in (post.url.replace("p%40ss", "wrong"), f"smtp://127.0.0.1:{free_port()}"):
        mailing.settings.smtp_url = SecretStr(address)
        assert (await send())[:2] == ("error", False)


async def test_web_search_gives_links_and_names_its_failures(running):
    with Searxng() as searxng:
        async with running(searxng_url=SecretStr(searxng.url)) as runtime:
            step = await use(runtime, "web_search", "search_web", query="!!g steel & iron", time_range="month")
            outage = await use(runtime, "web_search", "search_web", query="outage")
            searxng.formats = ["html"]
            refused = await use(runtime, "web_search", "search_web", query="steel")

    assert searxng.queries[0] == {"q": "g steel & iron", "time_range": "month", "format": "json"}
    assert [link.uri for link in step.links] == ["https://news.example/steel"]
    assert (outage.status, "too many requests" in outage.result) == ("error", True)
    assert "search.formats" in refused.result


async def test_a_tool_gets_an_uploads_content_and_the_record_its_name(runtime, till, monkeypatch):
    fields = {"text": {}, "scan": {"contentEncoding": "base64"}, "image": {"description": "A data URL"}}
    pay = replace(till.versions()[0], schema={"properties": fields})
    monkeypatch.setattr(till, "versions", lambda: [pay])
    await upload(runtime, "a.txt", "é".encode())
    step = await use(runtime, "till", "pay", **dict.fromkeys(fields, "upload:a.txt"))
    encoded = base64.b64encode("é".encode()).decode()

    assert till.payments == [{"text": "é", "scan": encoded, "image": f"data:text/plain;base64,{encoded}"}]
    assert step.arguments["scan"] == "upload:a.txt"
    assert (await use(runtime, "till", "pay", text="upload:other.txt")).status == "error"
    assert len(till.payments) == 1


async def test_a_file_that_a_tool_returns_can_be_queried(runtime, till, model):
    till.replies = [Result("Here.", files=[File("export.csv", "text/csv", SALES.encode())])]
    calls = [
        ("till__balance", {}),
        ("uploads__open_file", {"file": "export.csv"}),
        ("data__query", {"sql": "FROM export"}),
    ]
    model.play(*(scripted_model.Call(name, **arguments) for name, arguments in calls), "Six.")

    assert json.loads((await ask(runtime)).steps[2].result)["row_count"] == 6


def test_a_table_that_a_server_sends_as_text_is_a_file_too():
    resource = {"uri": "file:///export.csv", "mimeType": "text/csv", "text": SALES}
    assert results.of_tool({"content": [{"resource": resource}]}, None, str).files == [
        File("export.csv", "text/csv", SALES.encode())
    ]


async def test_a_query_and_python_are_stopped_at_their_time_limits(runtime, monkeypatch):
    monkeypatch.setattr(sql_runner, "QUERY_SECONDS", 1)
    monkeypatch.setattr(sandbox, "SECONDS", 0.2)

    assert (
        "was stopped"
        in (await use(runtime, "data", "query", sql="SELECT max(hash(range)) FROM range(1e15::INT8)")).result
    )
    assert "TimeoutError" in (await use(runtime, "sandbox", "run_python", code="while True: pass")).result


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


async def test_a_small_model_is_offered_a_business_tool_only_on_its_cue(running, model):
    async def offered(text, *files):
        model.play('[{"reply": "Yes."}]')
        run = await ask(runtime, text, attached=[call_to_open(name) for name in files])
        return run, set(re.findall(r"(query|draw_chart|send_mail)\(", json.dumps(model.requests[0]["messages"])))

    async with running(tool_calling="constrained") as runtime:
        await runtime.toolbox.switch("memories", False)
        await upload(runtime, "sales.csv", SALES.encode())
        await upload(runtime, "photo.png", picture())

        assert (await offered("Hello"))[1] == set()
        assert (await offered("グラフにして", "sales.csv"))[1] == {"query", "draw_chart"}
        run, _tools = await offered("And this?", "photo.png")
        events = (await runtime.sessions.feed(await runtime.accounts.first_admin(), run.id)).events

    assert any("cannot see pictures" in getattr(event, "text", "") for event in events)


async def test_a_reworded_report_keeps_its_chart_and_writes_amounts_and_ids_apart(runtime, model):
    call, sql = scripted_model.Call, "SELECT 'May' AS m, 20481 AS invoice, 176366.84157 AS avg_per_month"
    drafts = [call("reports__make_report", title="Sales", markdown=words) for words in ("One", "Two")]
    model.play(call("data__query", sql=sql), call("charts__draw_chart", kind="bar", title="Bars"), *drafts, "Done")
    last = (await ask(runtime)).steps[-1]
    pdf = await runtime.db.run(files.get_owned, (await runtime.accounts.first_admin()).id, last.files[0].id)

    assert re.search("Two.*Bars.*May 20481 176,366.84", text_of(pdf.content))
