"""The cases of `benchmarks.isolation` for the tools that read uploads."""

from benchmarks.isolation.case import call, case, upload, words
from benchmarks.isolation.inputs import sales


def document(user, length):
    return upload(user, f"terms{length}.txt", words(length).encode())["name"]


@case("uploads.open_file", 500_000, 50 * 2**20 + 1, "larger than 50 MB")
def open_file(rig, user, size):
    content = sales(size // 30)[:size]
    yield
    call(user, "uploads.open_file", file=upload(user, f"sales{size}.csv", content)["name"])


@case("uploads.correct_table", 500_000, 50 * 2**20 + 1, "larger than 50 MB")
def correct_table(rig, user, size):
    content = sales(size // 30)[:size]
    yield
    (table,) = upload(user, f"wrong{size}.csv", content)["tables"]
    call(user, "uploads.correct_table", table=table["name"], leave_out_rows=[2])


@case("uploads.read_pages", 150_000, 15_100_000, "15 million")
def read_pages(rig, user, size):
    yield
    call(user, "uploads.read_pages", file=document(user, size))


@case("uploads.search_document", 150_000, 15_100_000, "15 million")
def search_document(rig, user, size):
    yield
    call(user, "uploads.search_document", file=document(user, size), words="deliver within 30 days")


@case("uploads.summarise_document", 150_000, 10_000_000, "give a range of pages")
def summarise_document(rig, user, size):
    name = document(user, size)
    yield
    call(user, "uploads.summarise_document", file=name)
