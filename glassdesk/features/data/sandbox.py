"""The tool that runs Python. The work is done by jobs/python.py."""

import asyncio
from dataclasses import dataclass, replace

from glassdesk.core import rows
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import doubts_field, with_doubts
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.tools import Result
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox import results
from glassdesk.toolbox.builtin import Builtin, builtin_tool
from glassdesk.toolbox.inherited_doubts import doubts_of, doubts_on_quoted
from glassdesk.toolbox.jobs.runner import Done, Jobs
from glassdesk.toolbox.result_tables import as_result, file_of, step_named, text_of

PYTHON_JOB = "glassdesk.features.data.jobs.python"
# The code has the first. Reading its inputs and writing its value may take the rest of the second.
SECONDS, JOB_SECONDS = 10, 60

_RUN = builtin_tool(
    "sandbox",
    "run_python",
    "Calculate with plain Python, without pandas, numpy, files or network. The last line's value is the result, and a "
    "list of dicts becomes a table.",
    "read",
    ["code"],
    code={"type": "string", "maxLength": 100_000},
    inputs={
        "type": "object",
        "description": "Variables to set, each to an earlier result's id. A table arrives as a list of dicts",
        "additionalProperties": {"type": "string", "maxLength": 64},
        "maxProperties": 10,
    },
)


@dataclass(frozen=True)
class Sandbox:
    db: Database
    jobs: Jobs

    def builtins(self) -> list[Builtin]:
        return [
            Builtin(replace(_RUN, cues=r"\b(?:python|calculate|compute)\b|计算|計算", composed=("code",)), self._run)
        ]

    async def _run(self, requester: CallContext, code: str, inputs: dict[str, str] | None = None) -> Result:
        steps = {name: await step_named(self.db, requester, result) for name, result in (inputs or {}).items()}
        doubts = await doubts_of(self.db, requester, steps.values())
        doubts += await doubts_on_quoted(self.db, requester, code)
        try:
            done = await self._evaluate(requester, code, steps)
            result = await asyncio.to_thread(_as_result, requester, done, doubts)
        except (Invalid, TooLarge) as error:
            result = results.of_text(str(error), str, is_error=True)
        return replace(result, untrusted=any(step.untrusted for step in steps.values()))

    async def _evaluate(self, requester: CallContext, code: str, steps: dict[str, StepRow]) -> Done:
        user_id, files, inputs = requester.user.id, dict[str, bytes](), []
        for place, (name, step) in enumerate(steps.items()):
            table = await file_of(self.db, requester, step, rows.ROWS_TYPE)
            files[f"input-{place}"] = table or (await text_of(self.db, user_id, step)).encode()
            inputs.append((name, table is not None))
        return await self.jobs.run(user_id, PYTHON_JOB, JOB_SECONDS, files, code=code, inputs=inputs, seconds=SECONDS)


def _as_result(requester: CallContext, done: Done, doubts: list[str]) -> Result:
    if "rows" in done.files:
        return as_result(requester, done.files["rows"], **doubts_field(doubts), **done.value)
    return results.of_text(with_doubts(done.files["text"].decode(), doubts), str)
