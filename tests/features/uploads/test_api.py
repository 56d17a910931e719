"""Files are uploaded and read through the API."""

import base64
import io
import json
import re

from PIL import Image

from tests.support.desk import query, result
from tests.support.samples import BY_REGION, NOTES, SALES, TERMS, contract, picture, told
from tests.support.scripted_model import Call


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


def test_a_document_is_read_and_searched_by_page(user):
    assert user.upload("contract.pdf", contract(2))["pages"] == 40
    found = told(user.call("uploads", "search_document", file="contract.pdf", words="termination notices"))["passages"]
    page = result(user.call("uploads", "read_pages", file="contract.pdf", first_page=17, last_page=17))

    assert [each["page"] for each in found] == [38]
    assert page.startswith("[Page 17]\nSection 17\n" + TERMS[17])


def test_a_document_has_both_pages_and_tables(user):
    page = "<p>Our prices</p><table><tr><th>Item<th>Fee<tr><td>Lock<td>500<sup>1</sup><tr><td>Key<td>20</table>"
    (table,) = user.upload("offer.html", page)["tables"]
    total = result(user.call("data", "query", sql=f"SELECT sum(fee) AS total FROM {table['name']}"))

    assert ("520" in total, "without its raised mark in row 2" in total) == (True, True)
    assert result(user.call("uploads", "read_pages", file="offer.html")).startswith("[Page 1]\nOur prices")


def test_a_model_is_shown_a_picture_until_it_has_refused_it(user, model):
    id = user.upload("photo.webp", picture("WEBP", (3000, 1000)))["id"]
    failed = user.chat("This?", files=[id])
    address = model.requests[0]["messages"][-1]["content"][1]["image_url"]["url"]
    model.play("Fine.")

    assert Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).size == (1568, 523)
    assert user.chat(thread_id=failed["thread_id"])["status"] == "done"
    assert "image_url" not in json.dumps(model.requests[0])


def test_an_upload_makes_an_allowed_write_ask(desk, user, model):
    desk.admin.set_tool("inventory", "deduct_stock", policy="allow")
    model.play(Call("inventory__deduct_stock", product_id="A001", quantity=1))
    run = user.chat(files=[user.upload("notes.txt", NOTES)["id"]])

    assert re.search("uploaded file", run["steps"][1]["approval"]["warnings"][0])
    assert "40,000 euros" in model.requests[0]["messages"][-1]["content"]
    user.ok("POST", f"/api/runs/{run['id']}/cancel")
