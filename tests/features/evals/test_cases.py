from datetime import date
from types import SimpleNamespace

import pytest

from glassdesk.core.errors import Invalid
from glassdesk.core.steps import Step
from glassdesk.features.evals.cases import read_cases
from tests.support.desk import ROOT


def faults(case, *calls, answer="", status="ok"):
    steps = [
        Step(id=str(n), server="s", tool=tool, arguments=given, status=status) for n, (tool, given) in enumerate(calls)
    ]
    run = SimpleNamespace(status="done", steps=steps, answer=answer)
    return read_cases(f"- {{message: Hi, {case}}}".encode())[0].faults_of(run, date(2025, 1, 15))


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("007", "007", "7"),
        ("2", 2.0, 20),
        ("no", "NO", False),
        ("true", True, False),
        ("'{month-1}'", "2024-12", "2025-01"),
        ("{month-1}", "2024-12", "2025-01"),
        ("{any: [a, b]}", "B", "ab"),
        ("{contains: [lock, 锁]}", "门锁坏了", "door"),
        ("[1, {n: 2}]", [1, {"n": 2, "m": 3}], [1]),
    ],
)
def test_an_argument_is_judged_by_its_value(expected, right, wrong):
    case = f"calls: [{{tool: t, arguments: {{x: {expected}}}}}]"
    assert faults(case, ("t", {"x": right, "other": 1})) == []
    assert [fault.split(":")[0] for fault in faults(case, ("t", {"x": wrong}))] == ["Not called", "Not expected"]


def test_a_call_too_many_fails_unless_the_case_allows_it():
    assert faults("calls: []", ("t", {})) == ["Not expected: t {}"]
    assert faults("calls: [], may_call: [t]", ("t", {})) == faults("facts: []", ("t", {})) == []


def test_a_call_that_the_gate_refused_fails():
    assert faults("calls: [{tool: t}]", ("t", {}), status="denied")[0].startswith("Refused")


def test_a_fact_must_stand_whole_in_the_answer():
    case = "facts: [12450, 8, [delivered, 送达]]"
    assert faults(case, answer="$12,450.00，库存8台，已送达") == []
    assert len(faults(case, answer="124500, 128 and undelivered")) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(encoding):
    assert read_cases("- message: 你好\r\n".encode(encoding))[0].message == "你好"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "list of cases"),
        (b"[]", "list of cases"),
        (b"- message: [", "not YAML"),
        (b"- message: a\n- {message: b, call: []}", r"Case 2 .*\(call: "),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(content, words):
    with pytest.raises(Invalid, match=words):
        read_cases(content)


def test_the_shipped_cases_are_valid():
    cases = read_cases((ROOT / "benchmarks/evals/business.yaml").read_bytes())
    assert len(cases) >= 60
    assert sum(case.calls == [] for case in cases) >= 15
    assert read_cases((ROOT / "benchmarks/evals/held_out.yaml").read_bytes())
