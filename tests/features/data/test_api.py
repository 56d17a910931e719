"""Queries and Python are run through the API."""

import io
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from python_calamine import CalamineWorkbook

from tests.support.desk import file_of, query, result
from tests.support.samples import told


def test_the_sample_company_follows_its_servers_switches(desk, user):
    may = "SELECT count(*) AS n, sum(total_cents) AS cents FROM company.orders WHERE created_at LIKE '2024-05%'"

    assert told(query(user, may))["rows"] == [{"n": 89, "cents": 1_245_000}]
    desk.admin.switch("support", False)
    assert "no table named tickets" in result(query(user, "FROM company.tickets"))


def test_a_database_is_for_the_groups_that_it_is_granted_to(desk, user, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "crm.db")) as db:
        db.executescript("CREATE TABLE deals (n); INSERT INTO deals VALUES (7)")
    new = {"name": "crm", "url": f"sqlite:///{path}", "groups": ["Sales"]}

    assert user.post("/api/databases", json=new).status_code == 403
    assert desk.admin.post("/api/databases", json=new | {"url": "mysql://host/name"}).status_code == 422
    desk.admin.ok("POST", "/api/databases", new)
    assert told(query(desk.new_user(groups=["sales"]), "FROM crm.deals"))["rows"] == [{"n": 7}]
    assert query(user, "FROM crm.deals")["steps"][0]["status"] == "error"
    assert str(path).encode() not in desk.stored_bytes()
    desk.admin.ok("DELETE", "/api/databases/crm")


def test_a_result_downloads_whole_and_masked_and_its_text_stays_text(desk, user):
    desk.admin.control(masked_fields=["salary"])
    run = query(user, "SELECT '=1+1' AS a, '007' AS b, -1.5 AS c, DATE '2024-05-01' AS d, 9 AS salary FROM range(150)")
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(file_of(user, run, format="xlsx").content)).get_sheet_by_index(0)

    assert (len(told(run)["rows"]), told(run)["row_count"], sheet.height) == (100, 150, 151)
    assert sheet.to_python()[150] == ["=1+1", "007", -1.5, date(2024, 5, 1), "••••••"]
    assert file_of(user, run, format="csv").text.splitlines()[150] == "'=1+1,007,-1.5,2024-05-01,••••••"


def test_python_takes_earlier_results_and_can_give_a_table(desk, user):
    inputs = {"rows": told(query(user, "SELECT range * 1.5 AS n FROM range(1000)"))["result"]}
    code = "print('ok')\n[{'total': sum(row['n'] * 2.0 for row in rows)}]"

    assert told(user.call("sandbox", "run_python", code=code, inputs=inputs))["rows"] == [{"total": 1498500}]
    assert "no result" in result(desk.new_user().call("sandbox", "run_python", code=code, inputs=inputs))


@pytest.mark.parametrize(
    ("code", "said"),
    [("open('secret.key').read()", "Error"), ("import socket", "ModuleNotFound"), ("'x' * 10**9", "MemoryError")],
)
def test_python_has_no_files_no_network_and_little_memory(user, code, said):
    (step,) = user.call("sandbox", "run_python", code=code)["steps"]
    assert (step["status"], said in step["result"]) == ("error", True)
