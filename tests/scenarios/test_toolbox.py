"""The business tools, through the API."""

import base64
import io
import json
import re
import sqlite3
from contextlib import closing
from datetime import date
from email import message_from_bytes, policy

import pytest
from PIL import Image
from python_calamine import CalamineWorkbook

from tests.support.desk import result
from tests.support.samples import BY_REGION, NOTES, SALES, TERMS, contract, picture, text_of, told
from tests.support.scripted_model import Call


def query(user, sql):
    return user.call("data", "query", sql=sql)


def file_of(user, run, place=0, **params):
    return user.get(f"/api/files/{run['steps'][place]['files'][0]['id']}", params=params).raise_for_status()


def test_an_upload_is_its_users_own_table_until_they_delete_it(desk, user):
    upload, other = user.upload("Sales.csv", SALES, "application/vnd.ms-excel"), desk.new_user()
    (table,) = upload["tables"]

    assert (table["name"], table["rows"], table["columns"][0]) == ("sales", 6, "order_id")
    assert user.upload("Sales.csv", SALES)["id"] == upload["id"]
    assert user.upload("sales.csv", SALES + SALES)["name"] == "sales (2).csv"
    assert [each["table"] for each in told(user.call("data", "list_tables"))["tables"]][:2] == ["sales_2", "sales"]
    assert '"total": 23591.50' in result(query(user, BY_REGION))
    assert "does not exist" in result(query(other, BY_REGION))
    assert "no file" in result(other.call("uploads", "open_file", file=upload["id"]))
    assert {other.request(method, f"/api/files/{upload['id']}").status_code for method in ("GET", "DELETE")} == {404}
    assert other.post("/agent/chat", json={"message": "This", "files": [upload["id"]]}).status_code == 404

    user.ok("DELETE", f"/api/files/{upload['id']}")
    assert "There are: sales_2" in result(query(user, BY_REGION))


def test_an_upload_is_refused_with_its_cause(desk, user):
    def refusal(name, content):
        reply = user.post("/api/files", files={"file": (name, content)})
        return reply.status_code, reply.json()["detail"]

    assert refusal("a.csv", b"") == (422, "a.csv: It is empty.")
    assert refusal("a.csv", b"x" * 51 * 2**20) == (413, "This file is larger than 50 MB: split it.")
    desk.admin.switch("uploads", False)
    assert refusal("a.csv", SALES) == (409, "An admin has switched uploads off.")


def test_the_users_word_settles_a_doubt(user):
    assert user.upload("days.csv", "day,n\n01/02/2024,1\n")["tables"][0]["types"][0] == "text"
    (table,) = told(user.call("uploads", "open_file", file="days.csv", day_first=True))["tables"]

    assert (table["table"], table["first_row"]["day"]) == ("days", "2024-02-01")


def test_the_sample_company_follows_its_servers_switches(desk, user):
    may = "SELECT count(*) AS n, sum(total_cents) AS cents FROM company.orders WHERE created_at LIKE '2024-05%'"

    assert told(query(user, may))["rows"] == [{"n": 89, "cents": 1_245_000}]
    desk.admin.switch("support", False)
    assert "no table named tickets" in result(query(user, "FROM company.tickets"))


def test_a_database_is_for_the_groups_that_it_is_granted_to(desk, user, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "crm.db")) as db:
        db.executescript("CREATE TABLE deals (n); INSERT INTO deals VALUES (7)")
    new = {"name": "crm", "url": f"sqlite:///{path}", "groups": ["Sales"]}

    assert user.post("/api/databases", json=new).status_code == 403
    assert desk.admin.post("/api/databases", json=new | {"url": "mysql://host/name"}).status_code == 422
    desk.admin.ok("POST", "/api/databases", new)
    assert told(query(desk.new_user(groups=["sales"]), "FROM crm.deals"))["rows"] == [{"n": 7}]
    assert query(user, "FROM crm.deals")["steps"][0]["status"] == "error"
    assert str(path).encode() not in desk.stored_bytes()
    desk.admin.ok("DELETE", "/api/databases/crm")


def test_a_result_downloads_whole_and_masked_and_its_text_stays_text(desk, user):
    desk.admin.control(masked_fields=["salary"])
    run = query(user, "SELECT '=1+1' AS a, '007' AS b, -1.5 AS c, DATE '2024-05-01' AS d, 9 AS salary FROM range(150)")
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(file_of(user, run, format="xlsx").content)).get_sheet_by_index(0)

    assert (len(told(run)["rows"]), told(run)["row_count"], sheet.height) == (100, 150, 151)
    assert sheet.to_python()[150] == ["=1+1", "007", -1.5, date(2024, 5, 1), "••••••"]
    assert file_of(user, run, format="csv").text.splitlines()[150] == "'=1+1,007,-1.5,2024-05-01,••••••"


def test_python_takes_earlier_results_and_can_give_a_table(desk, user):
    inputs = {"rows": told(query(user, "SELECT range * 1.5 AS n FROM range(1000)"))["result"]}
    code = "print('ok')\n[{'total': sum(row['n'] * 2.0 for row in rows)}]"

    assert told(user.call("sandbox", "run_python", code=code, inputs=inputs))["rows"] == [{"total": 1498500}]
    assert "no result" in result(desk.new_user().call("sandbox", "run_python", code=code, inputs=inputs))


@pytest.mark.parametrize(
    ("code", "said"),
    [("open('secret.key').read()", "Error"), ("import socket", "ModuleNotFound"), ("'x' * 10**9", "MemoryError")],
)
def test_python_has_no_files_no_network_and_little_memory(user, code, said):
    (step,) = user.call("sandbox", "run_python", code=code)["steps"]
    assert (step["status"], said in step["result"]) == ("error", True)


def test_a_chart_takes_its_numbers_from_any_tools_result(user, model):
    draw = Call(
        "charts__draw_chart", kind="line", title="<a href='x'>Orders</a>", x="order_placed_at", y=["total_amount"]
    )
    model.play(Call("orders__list_recent_orders", user_id="U1001"), draw, "There.")
    run = user.chat()
    figure, orders = file_of(user, run, 1, format="plotly").json(), told(run)["orders"]

    assert figure["data"][0]["y"] == [order["total_amount"] for order in reversed(orders)]
    assert figure["layout"]["title"]["text"].startswith("&lt;a")
    assert Image.open(io.BytesIO(file_of(user, run, 1).content)).format == "PNG"


@pytest.mark.parametrize(
    ("choices", "said"),
    [
        ({"kind": "pie", "x": "id"}, "negative"),
        ({"kind": "bar"}, "stands in several rows"),
        ({"kind": "bar", "y": ["sum"]}, "There are: region, id, amount"),
        ({"kind": "bar", "x": "id", "y": ["region"]}, "not a number"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(user, choices, said):
    source = user.call(
        "sandbox", "run_python", code="[dict(region='N', id=i, amount=n) for i, n in zip('ab', (1, -1))]"
    )
    assert said in result(user.call("charts", "draw_chart", title="T", result=told(source)["result"], **choices))


def test_a_report_sets_text_as_text_in_any_script_and_tells_what_it_lacks(user):
    table = told(user.call("sandbox", "run_python", code="[{'地区': '#emph[华东]', 'amount': 1234567.5}]"))["result"]
    chart = told(user.call("charts", "draw_chart", kind="pie", title="売上 $a$", result=table))["result"]
    markup = '#read("report.json") $x$ <b>@a</b> // kept'
    markdown = f"## 概要\n\n{markup}\n\n- **合计：**ひらがな 🦊\n\n![]({table})\n\n![]({chart})"
    run = user.call("reports", "make_report", title="A/B #1", markdown=markdown)
    text = text_of(file_of(user, run).content)

    assert all(each in text for each in ("A/B #1", markup, "合计：ひらがな □", "#emph[华东] 1,234,567.5", "売上 $a$"))
    assert told(run)["warning"].endswith("🦊")
    assert [event["text"] for event in user.events(run) if event["type"] == "notice"] == [told(run)["warning"]]


def test_a_document_is_read_and_searched_by_page(user):
    assert user.upload("contract.pdf", contract(2))["pages"] == 40
    found = told(user.call("uploads", "search_document", file="contract.pdf", words="termination notices"))["passages"]
    page = result(user.call("uploads", "read_pages", file="contract.pdf", first_page=17, last_page=17))

    assert [each["page"] for each in found] == [38]
    assert page.startswith("[Page 17]\nSection 17\n" + TERMS[17])


def test_a_model_is_shown_a_picture_until_it_has_refused_it(user, model):
    id = user.upload("photo.webp", picture("WEBP", (3000, 1000)))["id"]
    failed = user.chat("This?", files=[id])
    address = model.requests[0]["messages"][-1]["content"][1]["image_url"]["url"]
    model.play("Fine.")

    assert Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).size == (1568, 523)
    assert user.chat(thread_id=failed["thread_id"])["status"] == "done"
    assert "image_url" not in json.dumps(model.requests[0])


def test_with_no_server_mail_goes_to_the_outbox_and_says_so(desk, user):
    user.upload("notes.txt", NOTES)
    run = user.call("mailer", "send_mail", to=["bo@example.com"], subject="Notes", body="Hi", attachments=["notes.txt"])
    assert (run["status"], user.ok("GET", "/api/outbox")) == ("waiting", [])
    user.decide(run)
    run, (unsent,) = user.ended(run), user.ok("GET", "/api/outbox")
    message = message_from_bytes(user.get(f"/api/outbox/{unsent['id']}").content, policy=policy.default)

    assert ("Nothing was sent" in result(run), run["changes"]) == (True, [])
    assert next(message.iter_attachments()).get_content() == NOTES
    assert desk.new_user().get(f"/api/outbox/{unsent['id']}").status_code == 404


def test_web_search_is_off_until_it_is_set_up(desk, user):
    refusal = desk.admin.patch("/api/servers/web_search", json={"enabled": True})

    assert (desk.admin.server("web_search")["status"], user.tools("web_search")) == ("off", [])
    assert (refusal.status_code, "GLASSDESK_SEARXNG_URL" in refusal.text) == (409, True)


def test_an_upload_makes_an_allowed_write_ask(desk, user, model):
    desk.admin.set_tool("inventory", "deduct_stock", policy="allow")
    model.play(Call("inventory__deduct_stock", product_id="A001", quantity=1))
    run = user.chat(files=[user.upload("notes.txt", NOTES)["id"]])

    assert re.search("untrusted source", run["steps"][1]["approval"]["warnings"][0])
    assert "40,000 euros" in model.requests[0]["messages"][-1]["content"]
    user.ok("POST", f"/api/runs/{run['id']}/cancel")
