"""The cases of `benchmarks.isolation` for the tools that run SQL and Python."""

from benchmarks.isolation.case import call, case, upload
from benchmarks.isolation.inputs import table
from tests.support.samples import workbook


@case("data.list_tables", 3, 101, "100 sheets")
def list_tables(rig, user, size):
    def fill(book):
        for _place in range(size):
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["region", "amount"])
            sheet.write_row(1, 0, ["North", 5])

    content = workbook(fill)
    yield
    upload(user, f"sheets{size}.xlsx", content)
    call(user, "data.list_tables")


@case("data.query", 10_000, 100_001, "more than 100,000 rows")
def query(rig, user, size):
    yield
    table(user, size)


@case("data.fetch_all", 10_000, 1_000_001, "a million rows at most")
def fetch_all(rig, user, size):
    yield
    call(user, "data.fetch_all", tool="shop__paged", arguments={"rows": size})


@case("sandbox.run_python", 10_000, 100_001, "more than 100,000 rows")
def python_table(rig, user, size):
    inputs = {"rows": table(user, min(size, 100_000))}
    yield
    call(user, "sandbox.run_python", code=f"(rows * 2)[:{size}]", inputs=inputs)


def by_code(variant, code, usual, past, refusal):
    @case(f"sandbox.run_python:{variant}", usual, past, refusal)
    def attempt(rig, user, size):
        yield
        call(user, "sandbox.run_python", code=code.format(size))


by_code("shared", "['a' * 1000000] * {}", 1, 50_000, "larger than 20 MB")
by_code("doubled", "x = [1]\nfor i in range({}):\n    x = [x, x]\nx", 1, 60, "larger than 20 MB")
by_code("nested", "x = 1\nfor i in range({}):\n    x = [x]\nx", 10, 101, "nested more than 100")
by_code("printed", "for i in range({}):\n    print('a' * 99)", 900, 10_001, "may print a million")
by_code("memory", "len('a' * {})", 10_000_000, 257 * 2**20, "MemoryError")
