"""The cases of `benchmarks.isolation` for change sets, on the sample company's catalogue."""

from itertools import count

from benchmarks.isolation.case import call, case, finish, post

_attempts = count(1)


def make_proposal(user, size):
    """Each attempt has costs of its own, so that no row is found unchanged."""
    sql = f"SELECT 'SKU-' || (1001 + n % 100) AS sku, 10 + n + {next(_attempts)} / 100 AS cost FROM range({size}) t(n)"
    table = call(user, "data.query", sql=sql)["table"]
    arguments = {"sku": "{{sku}}", "cost": "{{cost}}"}
    return {"tool": "inventory__update_product", "table": table, "arguments": arguments, "reason": "January"}


@case("changes.propose", 50, 50_001, "50,000 rows at most")
def propose(rig, user, size):
    proposal = make_proposal(user, size)
    yield
    call(user, "changes.propose", **proposal)


@case("changes.undo", 30)
def undo(rig, user, size):
    applied = call(user, "changes.propose", **make_proposal(user, size))
    yield
    call(user, "changes.undo", change=applied["id"])


@case("changes.retry", 30)
def retry(rig, user, size):
    rejected = post(user, "/api/changes", make_proposal(user, size))
    user.decide(rejected, "reject")
    user.ended(rejected)
    yield
    finish(user, post(user, f"/api/changes/{rejected['steps'][0]['id']}/retry"))
