"""The cases of `benchmarks.isolation` for indexing and searching a collection."""

from uuid import uuid4

from benchmarks.isolation.case import call, case, post, words


@case("knowledge.search", 150_000, 15_100_000, "15 million")
def index_and_search(rig, user, size):
    collection = post(user, "/api/collections", {"name": uuid4().hex, "groups": []})
    content = words(size).encode()
    yield
    post(user, f"/api/collections/{collection['id']}/files", files={"file": ("terms.txt", content)})
    call(user, "knowledge.search", query="deliver within 30 days")
