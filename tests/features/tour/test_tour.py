"""The tour is taken through the API."""

from tests.support.desk import statuses


def test_the_tour_needs_no_model_forbids_only_for_itself_and_a_reset_undoes_it(desk, user, model):
    def locks():
        return user.call("inventory", "get_product_stock", product_id="B002")["steps"][0]["result"]

    desk.admin.ok("POST", "/api/sample-data/reset")
    before, run = locks(), user.approve_all(user.ok("POST", "/api/tour"))

    assert (statuses(run), model.requests) == (["ok", "ok", "denied", "denied", *["ok"] * 7], [])
    assert [step["rule"] for step in run["steps"][2:4]] == [
        "Inventory · Deduct stock, when quantity is above 5",
        "Switched off",
    ]
    assert (len(run["changes"]), run["steps"][6]["files"][0]["name"]) == (3, "Sales in May 2024.pdf")
    undo, prices, _deduction = user.ok("GET", "/api/changes", run_id=run["id"])
    assert undo["counts"]["applied"] == prices["counts"]["undone"] > 250
    assert "applied" not in prices["counts"]
    assert (statuses(user.call("support", "list_tickets")), locks() != before) == (["ok"], True)

    assert user.post("/api/sample-data/reset").status_code == 403
    desk.admin.ok("POST", "/api/sample-data/reset")
    assert locks() == before
