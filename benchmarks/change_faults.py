"""Applies and undoes change sets under kills, outside edits and refusals, and judges each row by the server's ledger.

Usage: python -m benchmarks.change_faults [SETS [ROWS_IN_EACH [SEED]]]
"""

import sys
import tempfile
from pathlib import Path

from tests.support.change_faults import fault_test
from tests.support.change_verdicts import FAULTS


def main(set_count: int = 10, row_count: int = 1000, seed: int = 0) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        findings = fault_test(Path(folder), seed, set_count, row_count)
    print("rows:", dict(findings.statuses))
    print("rows of the undos:", dict(findings.undo_statuses))
    for name, count in sorted(findings.happenings.items()):
        print(f"{name}: {count}")
    for name in FAULTS:
        cases = [case for fault, *case in findings.faults if fault == name]
        print(f"{name}: {len(cases)}", *cases[:5], sep="\n  ")
    return bool(findings.faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
