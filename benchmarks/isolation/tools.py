"""A case for each built-in tool."""

from benchmarks.isolation.case import by_model, call, case, chat, post, refusal_with, result_of, upload, words
from tests.support.samples import workbook

LONGER = "is longer than 100000 characters"
DIET = {"allergies": [], "calories": 2000, "sodium_mg": 2300}


def table(user, rows):
    sql = f"SELECT range AS n, 'Product ' || range AS product, range * 1.08345 AS amount FROM range({rows})"
    return result_of(call(user, "data.query", sql=sql))["result"]


def sales(rows):
    lines = (f"{n},2026-11-{n % 28 + 1:02},Region {n % 7},{n % 9000}.25,pw{n}x\n" for n in range(rows))
    return ("order,date,region,amount,password\n" + "".join(lines)).encode()


def document(user, length):
    return upload(user, f"terms{length}.txt", words(length).encode())["name"]


def by_length(name, argument, usual, past, refusal, /, **others):
    """Registers a case whose size is the length of one argument."""

    @case(name, usual, past, refusal)
    def attempt(rig, user, size):
        yield
        call(user, name.partition(":")[0], **{argument: words(size)}, **others)


# Files and SQL


@case("uploads.open_file", 500_000, 50 * 2**20 + 1, "larger than 50 MB")
def open_file(rig, user, size):
    content = sales(size // 30)[:size]
    yield
    call(user, "uploads.open_file", file=upload(user, f"sales{size}.csv", content)["name"])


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


# Python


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

# Charts, reports, mail and search


@case("charts.draw_chart", 2000, 20_001, "20000 values")
def draw_chart(rig, user, size):
    result = table(user, size)
    yield
    step = call(user, "charts.draw_chart", kind="line", title="Sales", result=result, y=["amount"])
    user.ok("GET", f"/api/files/{step['files'][0]['id']}", format="plotly")


by_length("reports.make_report", "markdown", 20_000, 200_001, "too long", title="Terms")


@case("reports.make_report:brackets", 5000, 100_001, "too long")
def report_of_brackets(rig, user, size):
    yield
    call(user, "reports.make_report", title="Brackets", markdown="![" * size)


@case("reports.make_report:table", 200, 2001, "2000 rows")
def report_of_table(rig, user, size):
    result = table(user, size)
    yield
    call(user, "reports.make_report", title="Sales", markdown=f"![Sales]({result})")


@case("mailer.send_mail", 1_000_000, 18_100_000, "larger than 18 MB")
def send_mail(rig, user, size):
    names = [upload(user, f"{half}{size}.txt", words(size // 2).encode())["name"] for half in "ab"]
    yield
    call(user, "mailer.send_mail", to=["kim@example.com"], subject="Terms", body=words(size // 100), attachments=names)


by_length("web_search.search_web", "query", 50, 501, "too long")

# Memories and the assistant's own tools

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


by_length("desk.search_tools", "query", 10_000, 100_001, LONGER)


@case("desk.read_result", 10_000, 100_001, LONGER)
def read_result(rig, user, size):
    run = chat(rig, user, by_model("sandbox.run_python", code=f"'a' * {size * 50} + 'b'"))
    read = by_model("desk.read_result", result=run["steps"][0]["id"][-9:], find="A" * (size - 1) + "B")
    yield
    chat(rig, user, read, thread_id=run["thread_id"])


# Schedules

YEARLY = "0 8 1 1 *"
by_length("schedules.create_schedule", "target", 2000, 20_001, "too long", cron=YEARLY, kind="prompt")


def add_schedule(user):
    return post(user, "/api/schedules", {"work": {"kind": "prompt", "target": words(2000)}, "cron": YEARLY})


@case("schedules.list_schedules", 10, 101, "100 schedules")
def list_schedules(rig, user, size):
    yield
    for _number in range(size - len(user.ok("GET", "/api/schedules"))):
        add_schedule(user)
    call(user, "schedules.list_schedules")


@case("schedules.delete_schedule", 10_000, 100_001, LONGER)
def delete_schedule(rig, user, size):
    schedule = add_schedule(user)
    yield
    with refusal_with("Give the id"):
        call(user, "schedules.delete_schedule", id=words(size))
    call(user, "schedules.delete_schedule", id=schedule["id"])


# Nutrition


@case("nutrition.save_profile", 1000, 14_300, LONGER)
def save_profile(rig, user, size):
    yield
    call(user, "nutrition.save_profile", allergies=["soy"] * size)


@case("nutrition.get_profile", 1000, 14_300, LONGER)
def get_profile(rig, user, size):
    yield
    call(user, "nutrition.save_profile", allergies=["soy"] * size)
    call(user, "nutrition.get_profile")


@case("nutrition.seasonal_ingredients", 100, 100_001, "rows")
def seasonal_ingredients(rig, user, size):
    lines = "".join(f"Food {n},{n % 900},{n % 50},soy,1-6\n" for n in range(size))
    upload(user, "ingredients.csv", f"name,kcal,sodium_mg,allergens,months\n{lines}".encode())
    yield
    call(user, "nutrition.seasonal_ingredients", month=5)


@case("nutrition.check_meals", 500, 6000, LONGER)
def check_meals(rig, user, size):
    yield
    call(user, "nutrition.check_meals", days=[{f"Food {n}": 100 for n in range(size)}], **DIET)


# Workflows

for planner in ("nutrition_planner", "nutrition_planner_declared", "nutrition_planner_by_goal"):

    @case(f"workflows.{planner}", 1000, 14_300, LONGER)
    def plan(rig, user, size, planner=planner):
        yield
        call(user, f"workflows.{planner}", month=5, allergies=["soy"] * size)


by_length("workflows.ticket_triage", "text", 1000, 10_001, "not valid")
by_length("workflows.research_report", "topic", 30, 301, "too long")
CHANGE = {"repository": "/shop", "file": "a.py", "tests": "assert answer", "files_server": "shop", "git_server": "shop"}
by_length("workflows.code_change", "request", 500, 5001, "too long", **CHANGE)


@case("workflows.monthly_sales_report", 10_000)
def monthly_sales_report(rig, user, size):
    name = upload(user, f"sales{size}.csv", sales(size))["tables"][0]["name"]
    yield
    call(user, "workflows.monthly_sales_report", month="2026-11", table=name)


@case("workflows.weekly_meeting_pack", 5, 51, "too long")
def weekly_meeting_pack(rig, user, size):
    yield
    call(user, "workflows.weekly_meeting_pack", to=[f"person{n}@example.com" for n in range(size)])
