"""Seeded properties: on any new data a routine gives what doing the job afresh gives, or it stops."""

import random
from types import SimpleNamespace

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassdesk.features.routines.files.following import follow
from glassdesk.features.routines.files.matching import match_tables
from glassdesk.features.routines.inputs import FileTable
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan
from tests.support.routine_jobs import READ, last_result_in, pay

NAMES = ["Acme", "Birch", "Cobalt", "Delta", "Ember", "Fjord"]


def make_data(rng, least):
    names = rng.sample(NAMES, rng.randint(least, 4))
    items = [{"id": f"INV-{rng.randint(1000, 9999)}", "who": name, "amount": rng.randint(100, 9999)} for name in names]
    return {"owner": f"u-{rng.randint(100, 999)}", "total": sum(item["amount"] for item in items), "items": items}


def largest(data):
    return max(data["items"], key=lambda item: item["amount"])


def summarise(data):
    if not data["items"]:
        return "Nobody owes us anything."
    return f"{largest(data)['who']} owes most: ${largest(data)['amount']:,} of ${data['total']:,}."


# Each gives one argument of a write, as a model that does the job afresh would.
ARGUMENTS = {
    "owner": lambda data: data["owner"],
    "total": lambda data: data["total"],
    "id": lambda data: largest(data)["id"],
    "amount": lambda data: largest(data)["amount"],
    "ids": lambda data: [item["id"] for item in data["items"]],
    "count": lambda data: len(data["items"]),
    "fee": lambda data: data["total"] // 10 + 10_000,
    "level": lambda data: "high" if data["total"] > 9000 else "low",
    "command": lambda data: f"flag {largest(data)['id']} for {data['total']}",
    "body": summarise,
}


@pytest.mark.slow
async def test_no_run_ends_as_done_with_a_value_that_doing_the_job_afresh_would_not_give(job):
    done = 0
    for seed in range(40):
        rng = random.Random(seed)
        names = rng.sample(sorted(ARGUMENTS), rng.randint(1, 2))
        then, now = make_data(rng, least=1), make_data(rng, least=0)
        await job.record("Do the usual", [then], READ, pay(**{name: ARGUMENTS[name](then) for name in names}))
        # One model in three repeats its old text, and the others write a true one.
        writer = summarise(then) if seed % 3 == 0 else lambda request: summarise(last_result_in(request))
        outcome = await job.play(now, writes=[writer, writer])
        if isinstance(outcome, list):
            assert outcome == [{name: ARGUMENTS[name](now) for name in names}], seed
            done += 1
        await job.forget()
    assert 8 <= done < 40


QUERIES = [
    "SELECT region, sum(net_amount) FROM {t} GROUP BY 1 ORDER BY 1",
    "SELECT {t}.region, s.qty FROM {t} JOIN main.{t} s USING (region) ORDER BY ALL",
    'SELECT region, qty, net_amount FROM (SELECT * FROM "{t}") ORDER BY ALL',
    "WITH {t} AS (SELECT qty * net_amount AS n FROM {t}) SELECT sum({t}.n) FROM {t}",
    "WITH december AS (SELECT 1 AS one) SELECT count(*), 'from sales' FROM {t}, december",
    "SELECT qty + 1 AS extra FROM {t} WHERE extra > 3 ORDER BY 1",
    "FROM {t} SELECT max(net_amount) -- of sales",
]
SPELLINGS = {
    "region": ["region"],
    "net_amount": ["net_amount", "netamount"],
    "qty": ["qty", "q_ty"],
    "extra": ["extra"],
}
ROWS = st.lists(st.tuples(st.sampled_from(NAMES), st.integers(0, 99), st.integers(0, 9), st.integers(0, 9)), max_size=5)


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        yield connection


@settings(max_examples=60)
@given(st.sampled_from(QUERIES), st.permutations(list(SPELLINGS)), st.randoms(), ROWS)
def test_a_query_gives_on_any_layout_of_a_file_what_it_gives_on_the_recorded_layout(database, sql, order, rng, rows):
    types = {"region": "text", "net_amount": "integer", "qty": "integer", "extra": "integer"}
    spelt = {name: rng.choice(SPELLINGS[name]) for name in order}
    database.execute("CREATE OR REPLACE TABLE whole (region TEXT, net_amount INT, qty INT, extra INT)")
    if rows:
        database.executemany("INSERT INTO whole VALUES (?, ?, ?, ?)", rows)
    database.execute("CREATE OR REPLACE TABLE afresh AS SELECT region, net_amount, qty FROM whole")
    renamed = ", ".join(f"{old} AS {new}" for old, new in spelt.items())
    database.execute(f"CREATE OR REPLACE TABLE december AS SELECT {renamed} FROM whole")
    table = {"name": "december", "columns": list(spelt.values()), "types": [types[name] for name in order], "rows": 1}
    upload = SimpleNamespace(name="december.csv", given_name="december.csv", tables=[table])
    step = PlannedCall(server="data", tool="query", arguments={"sql": sql.format(t="sales")})
    recorded = FileTable(name="sales", columns={name: types[name] for name in ("region", "net_amount", "qty")})

    moves, gaps = match_tables(RoutinePlan(steps=[step]), [recorded], upload, {})
    followed = follow(step, step.arguments, moves)["sql"]

    assert gaps == []
    assert database.sql(followed).fetchall() == database.sql(sql.format(t="afresh")).fetchall()
