import pytest

from tests.support.change_faults import fault_test
from tests.support.change_verdicts import find_faults
from tests.support.price_book import Event


@pytest.mark.slow
def test_a_change_set_agrees_with_the_servers_ledger_after_kills_edits_and_refusals(tmp_path):
    findings = fault_test(tmp_path, seed=1, set_count=1, row_count=120)

    assert findings.faults == []
    assert findings.statuses.keys() >= {"applied", "stale", "unconfirmed", "skipped", "unknown"}
    assert findings.statuses["applied"] > 70
    assert findings.undo_statuses["applied"] > 5


@pytest.mark.parametrize(
    ("status", "ledger", "fault"),
    [
        ("applied", "read received written received written", "sent twice"),
        ("applied", "edited read received written", "edit overwritten"),
        ("applied", "received written read", "sent without a check"),
        ("applied", "read received refused read", "false status"),
        ("skipped", "read received written", "false status"),
        ("stale", "read", "false status"),
    ],
)
def test_the_judge_finds_a_fault_that_is_there(status, ledger, fault):
    events = [Event(place, kind, 5) for place, kind in enumerate(ledger.split(), 1)]
    assert list(find_faults({"status": status, "arguments": {"cost": 5}}, events, 0, True)) == [fault]
