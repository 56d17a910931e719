"""The cases of `benchmarks.isolation` for the tools that keep memories."""

from benchmarks.isolation.case import LONGER, by_length, call, case, post, words

by_length("memories.remember", "text", 200, 2001, "too long")


@case("memories.recall", 10_000, 100_001, LONGER)
def recall(rig, user, size):
    post(user, "/api/memories", {"text": f"The supplier has {size} goods."})
    yield
    call(user, "memories.recall", query=words(size))


@case("memories.forget", 200, 2001, "too long")
def forget(rig, user, size):
    post(user, "/api/memories", {"text": words(min(size, 2000))})
    yield
    call(user, "memories.forget", text=words(size))
