"""Whether one user can hold up the rest.

    python -m benchmarks.isolation [CASE ...]

Runs each built-in tool and each stage of the gate at its usual size, at ten times that, and just past its limit, while
another user is sent a token every 20 ms. A CASE is the beginning of a name, such as `sandbox` or `masking:csv`.
A tool's cases are beside its tests, in `isolation_cases.py`.
"""

import asyncio
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.isolation.case import CASES, Refused, gather_cases
from benchmarks.isolation.rig import Overrun, Usage, running
from glassdesk.core.builtin_servers import DESK, WORKFLOWS
from glassdesk.wiring import build_runtime
from tests.support.built_in import built_in_tools
from tests.support.claims import folder_of_tests
from tests.support.desk import NOWHERE
from tests.support.in_process import settings_in

MAX_GAP_SECONDS = 0.2
# Ten times the size may take so many times as long. Work that grows with the square would take a hundred.
MAX_GROWTH = 20
# A shorter time than this is mostly noise, so growth is not judged by it.
LEAST_SECONDS = 0.05

COLUMNS = ["Case", "At 10×", "Time", "Growth", "Past its limit", "Time", "Memory", "Longest gap", "CPU in a gap", ""]


@dataclass
class Attempt:
    usage: Usage
    refusal: str | None

    @property
    def outcome(self):
        return "done" if self.refusal is None else "refused"


def attempt(rig, user, case, size):
    rig.witness.play()
    steps, refusal = case.attempt(rig, user, size), None
    next(steps)
    with rig.measuring() as usage:
        try:
            next(steps, None)
        except Refused as refused:
            refusal = str(refused)
    return Attempt(usage, refusal)


def measure(rig, case):
    """Prints the case's row, and returns its faults."""
    user = rig.desk.new_user()
    usual, large = attempt(rig, user, case, case.usual), attempt(rig, user, case, case.usual * 10)
    past = attempt(rig, user, case, case.past) if case.past else None
    usages = [each.usage for each in (usual, large, past) if each]
    gap = max(usage.gap for usage in usages)

    faults = [f"it was refused within its limit: {each.refusal[:300]}" for each in (usual, large) if each.refusal]
    if past and case.refusal not in (past.refusal or ""):
        faults.append(f"past its limit it was not refused with {case.refusal!r}: {(past.refusal or 'done')[:300]}")
    if large.usage.seconds > MAX_GROWTH * max(usual.usage.seconds, LEAST_SECONDS):
        faults.append("its time grows faster than its size")
    if gap >= MAX_GAP_SECONDS:
        faults.append(f"the other user waited {gap:.2f} s")

    show(
        case.name,
        large.outcome,
        f"{large.usage.seconds:.2f} s",
        f"{large.usage.seconds / usual.usage.seconds:.1f}",
        *((past.outcome, f"{past.usage.seconds:.2f} s") if past else ("", "")),
        f"{max(usage.bytes for usage in usages) / 1e6:.0f} MB",
        f"{gap * 1000:.0f} ms",
        f"{max(usage.gap_cpu for usage in usages) * 1000:.0f} ms",
        "**failed**" if faults else "",
    )
    return faults


async def tools_without_a_case():
    """The API lists only the tools that a model is offered, so this asks a runtime of its own."""
    gather_cases()
    covered = {name.partition(":")[0] for name in CASES}
    with TemporaryDirectory() as folder:
        settings = settings_in(Path(folder), model="openai:scripted", openai_base_url=NOWHERE)
        async with build_runtime(settings).running() as runtime:
            servers = [server for server in runtime.toolbox.servers.values() if server.builtin]
    names = [f"{tool.server}.{tool.name}" for server in servers for tool in server.own.listing.tools]
    return [name for name in names if name not in covered]


def file_for_case(name):
    """Returns the file in which the case of the built-in tool `SERVER.TOOL` belongs."""
    if name.partition(".")[0] in (DESK, WORKFLOWS):
        return "tests/agent/isolation_cases.py"
    modules = {f"{builtin.tool.server}.{builtin.tool.name}": module for builtin, module in built_in_tools()}
    return f"{folder_of_tests(modules[name])}/isolation_cases.py"


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main(names):
    gather_cases()
    unknown = [name for name in names if not any(known.startswith(name) for known in CASES)]
    if unknown:
        return f"There is no case {unknown[0]}. There are: {', '.join(CASES)}"
    left = [case for name, case in CASES.items() if name.startswith(tuple(names) or "")]
    faults = {
        name: [f"this built-in tool has no case. Add one to {file_for_case(name)}"]
        for name in asyncio.run(tools_without_a_case())
    }
    show(*COLUMNS)
    show(*["---"] * len(COLUMNS))
    while left:
        with running() as rig:
            while left and rig.desk.process.poll() is None:  # an overrun ends the server, and the rest get a new one
                case = left.pop(0)
                try:
                    faults[case.name] = measure(rig, case)
                except (Overrun, Refused, AssertionError, httpx.HTTPError) as error:
                    show(case.name, *[""] * (len(COLUMNS) - 2), "**failed**")
                    faults[case.name] = [repr(error)[:300]]
    return "\n".join(f"{name}: {fault}" for name, found in faults.items() for fault in found) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
