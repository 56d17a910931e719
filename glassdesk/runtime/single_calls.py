"""Defines the kind of run that makes one call, with no model."""

from dataclasses import replace

from glassdesk.core.context import RunContext
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.runtime.feature import RunKind
from glassdesk.store.records import RunRecord


async def _do_nothing(record: RunRecord, ctx: RunContext) -> None:
    """Stands for the work after the call, of which there is none. After a restart, the gate resumes the call."""


# A stored run is a single call if it is of no other kind, so this one is tried last.
SINGLE_CALL = RunKind(matches=lambda run: True, work=_do_nothing)


def single_call_kind(call: Call, gate: Gate) -> RunKind:
    """Returns the kind for a new run. The call is its opening, so that a restart never makes it a second time."""

    async def make_call(record: RunRecord, ctx: RunContext) -> None:
        await gate.call(call, ctx)

    return replace(SINGLE_CALL, opening=make_call)
