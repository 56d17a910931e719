import json

import pytest

from tests.support.desk import result


@pytest.mark.slow
def test_a_program_fills_searches_and_empties_a_collection(desk):
    owner, reader, stranger = desk.new_user(), desk.new_user(groups=["Sales"]), desk.new_user()
    collection = owner.ok("POST", "/api/collections", {"name": "Policies", "groups": ["Sales"]})
    files = f"/api/collections/{collection['id']}/files"
    content = b"Welcome.\fLodging is repaid up to 180 euros." + b" " * 2_100_000
    document = owner.post(files, files={"file": ("travel.txt", content)}).raise_for_status().json()
    [passage] = json.loads(result(reader.call("knowledge", "search", query="lodging")))["passages"]
    assert (passage["document"], passage["page"]) == ("travel.txt", 2)

    file = f"{files}/{document['id']}"
    assert reader.get(file).content == content
    assert [user.delete(file).status_code for user in (reader, stranger)] == [403, 404]
    assert [stranger.get(path).status_code for path in (files, file)] == [404, 404]
    assert stranger.ok("GET", "/api/collections") == []
    assert "empty.txt: It is empty." in owner.post(files, files={"file": ("empty.txt", b"")}).text
    assert owner.post("/api/collections", json={"name": "policies", "groups": None}).status_code == 409
    assert owner.delete(file).status_code == 204
    assert "No good match" in result(reader.call("knowledge", "search", query="lodging"))
