"""Defines the tool that runs Python. The work is done by jobs/python.py."""

import asyncio
from dataclasses import dataclass, replace
from typing import Annotated

from sqlmodel import Session

from glassdesk.core import rows
from glassdesk.core.builtin_servers import SANDBOX, keeps_rows_in_parts
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import add_doubts, as_doubts_field
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.tools import Result, is_table_name
from glassdesk.features.data.code_calls.calls import CodeCalls
from glassdesk.features.data.code_calls.lookups import Lookups
from glassdesk.gate.gate import Gate
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox import results
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.inherited_doubts import doubts_of, doubts_on_quoted, is_all_complete
from glassdesk.toolbox.jobs.runner import JobResult, JobRunner
from glassdesk.toolbox.result_tables import as_result, file_of, find_rows_file, find_step, text_of
from glassdesk.toolbox.signatures import Schema

PYTHON_JOB = "glassdesk.features.data.jobs.python"
# The code itself may run for this long. Its waits for tools and people do not count.
SECONDS = 10
# The job has longer, since it also reads the inputs and writes the value.
JOB_SECONDS = 60

Code = Annotated[str, Schema(maxLength=100_000)]
Inputs = Annotated[
    dict[str, str],
    Schema(
        description="Variables to set, each to an earlier result's id, or to its table's name for a list of dicts",
        additionalProperties={"type": "string", "maxLength": 64},
        maxProperties=10,
    ),
]


@dataclass(frozen=True)
class Sandbox:
    db: Database
    jobs: JobRunner
    gate: Gate

    @tool(SANDBOX, "read", cues=r"\b(?:python|calculate|compute)\b|计算|計算", composed=("code",))
    async def run_python(self, call: CallContext, code: Code, inputs: Inputs | None = None) -> Result:
        """Calculate with plain Python, without pandas, numpy, files or network.

        The last line's value is the result, and a list of dicts becomes a table.
        `await call("SERVER__TOOL", name=value)` calls a read tool and gives its JSON or text.
        """
        steps = {name: await find_step(self.db, call, result) for name, result in (inputs or {}).items()}
        doubts = await doubts_of(self.db, call, steps.values())
        doubts += await doubts_on_quoted(self.db, call, code)
        is_complete = await is_all_complete(self.db, call, steps.values(), code)
        is_untrusted = any(step.untrusted for step in steps.values())
        if is_untrusted:
            await self.db.run(_mark_untrusted, call.step_id)
        try:
            done, calls = await self._evaluate(call, code, steps, inputs or {})
            doubts += calls.list_doubts()
            is_complete = is_complete and calls.is_complete
            result = await asyncio.to_thread(_as_result, call, done, doubts, is_complete)
        except (Invalid, TooLarge) as error:
            result = results.of_text(str(error), str, is_error=True)
        return replace(result, untrusted=is_untrusted)

    async def _evaluate(
        self, call: CallContext, code: str, steps: dict[str, StepRow], references: dict[str, str]
    ) -> tuple[JobResult, CodeCalls]:
        user_id = call.user.id
        files: dict[str, bytes] = {}
        tables: dict[str, bytes] = {}
        inputs = []
        for place, (name, step) in enumerate(steps.items()):
            table = await self._read_table(call, step, references[name])
            files[f"input-{place}"] = table or (await text_of(self.db, user_id, step)).encode()
            inputs.append((name, table is not None))
            if table:
                tables[step.table or references[name]] = table
        calls = CodeCalls(call, self.gate, Lookups(call, tables))
        try:
            done = await self.jobs.run(
                user_id, PYTHON_JOB, JOB_SECONDS, files, calls.answer, code=code, inputs=inputs, seconds=SECONDS
            )
        finally:
            await calls.close()
        return done, calls

    async def _read_table(self, call: CallContext, step: StepRow, reference: str) -> bytes | None:
        """Returns the step's file of rows. The id of a server's result stands for all of it, and not for its table."""
        if is_table_name(reference) or keeps_rows_in_parts(step.server, step.tool):
            _step, content = await find_rows_file(self.db, call, reference)
            return content
        return await file_of(self.db, call, step, rows.ROWS_TYPE)


def _mark_untrusted(session: Session, step_id: str) -> None:
    """Marks the step before its code runs, so that the gate knows of an untrusted input from another chat too."""
    session.get_one(StepRow, step_id).untrusted = True


def _as_result(call: CallContext, done: JobResult, doubts: list[str], is_complete: bool) -> Result:
    if "rows" in done.files:
        return as_result(call, done.files["rows"], is_complete, **as_doubts_field(doubts), **done.value)
    return results.of_text(add_doubts(done.files["text"].decode(), doubts, is_complete), str)
