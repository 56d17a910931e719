import secrets

import pytest

from glassdesk.core.errors import Conflict
from glassdesk.faces.cli import audit as command
from glassdesk.features.audit import queries as audit_queries
from glassdesk.features.audit.filters import CallFilter, SetupFilter
from glassdesk.store.audit import chain


@pytest.fixture
async def log(runtime, till, admin, monkeypatch):
    """Eight entries: a server, a user and three calls. It runs SQL on them."""
    monkeypatch.setattr(chain, "BATCH", 2)
    for number in range(3):
        await till.use(admin, "balance", number=number, text="é", share=0.1)

    def run(statement):
        with runtime.db.engine.begin() as connection:
            for each in statement.split(";"):
                connection.exec_driver_sql(each)

    return run


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        *(
            (f"UPDATE audit SET {change} WHERE id >= 4", "Entry 4 was altered")
            for change in (
                "\"user\" = 'x'",
                "result = 'x'",
                "arguments = '[]'",
                "time = '2020-01-01'",
                "rule = NULL",
                "link = ''",
            )
        ),
        ("UPDATE audit SET arguments = '{}', result = NULL, salt = 'erased:' WHERE id = 4", "Entry 4 was altered"),
        ("DELETE FROM audit WHERE id = 1", "Entry 1 is missing"),
        ("DELETE FROM audit WHERE id = 3", "Entry 3 is missing"),
        ("DELETE FROM audit WHERE id >= 5", "Entry 5 is missing"),
        ("DELETE FROM audit", "Entry 1 is missing"),
        ("DELETE FROM audit WHERE id >= 5; DELETE FROM audit_ends", "(?i)entry 5 "),
        (
            "DELETE FROM audit WHERE id >= 5;"
            "UPDATE audit_ends SET last_id = 4, last_link = (SELECT link FROM audit WHERE id = 4)",
            "(?i)entry 5 ",
        ),
        ("DELETE FROM audit WHERE id < 3; UPDATE audit_ends SET pruned_id = 2", "Entry 3 was altered"),
    ],
)
@pytest.mark.slow
async def test_verify_names_the_first_bad_entry_also_after_more_calls(runtime, till, admin, log, statement, fault):
    await command.verify(runtime.settings)
    log(statement)
    for _time in range(2):
        with pytest.raises(Conflict, match=fault):
            await command.verify(runtime.settings)
        await till.use(admin, "balance")


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
@pytest.mark.parametrize("change", ["arguments = '{'", "time = 'x'"])
async def test_so_it_does_where_a_column_is_no_longer_of_its_type(runtime, log, change):
    log(f"UPDATE audit SET {change} WHERE id >= 4")
    with pytest.raises(Conflict, match="Entry 4 was altered"):
        await command.verify(runtime.settings)


async def test_a_name_that_a_model_made_up_is_logged_whatever_it_holds(runtime, till, admin):
    assert (await till.use(admin, "a\0" + secrets.token_hex(5000))).status == "error"
    await command.verify(runtime.settings)


async def test_moving_the_logs_beginning_is_not_signed_by_the_next_call(runtime, till, admin, log):
    log(
        "UPDATE audit_ends SET pruned_id = 2, pruned_link = (SELECT link FROM audit WHERE id = 2);"
        "DELETE FROM audit WHERE id < 3"
    )
    await till.use(admin, "balance")
    with pytest.raises(Conflict):
        await command.verify(runtime.settings)


async def test_the_log_verifies_after_erasing_and_pruning(runtime, till, admin, log, capsys):
    entries = await runtime.db.run(audit_queries.list_call_entries, CallFilter({}), 9)
    await command.erase(runtime.settings, None, entries[0].step_id)
    await command.prune(runtime.settings, entries[3].time)
    await till.use(admin, "balance")
    await command.verify(runtime.settings)

    left = await runtime.db.run(audit_queries.list_call_entries, CallFilter({}), 9)
    assert [(entry.id, bool(entry.arguments)) for entry in left[2:]] == [(8, False), (7, False), (6, True), (5, True)]
    acts = await runtime.db.run(audit_queries.list_setup_changes, SetupFilter(), 9)
    assert [(act.action, act.target) for act in acts] == [("audit.prune", ""), ("audit.erase", entries[0].step_id)]
    assert "whole, up to entry 12" in capsys.readouterr().out
