"""The tool that runs Python, in pydantic-monty: an interpreter of its own, which has no way to files or the network."""

import asyncio
import json
from dataclasses import dataclass, replace
from typing import Any

from glassdesk.core import rows
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Requester, Result
from glassdesk.store.database import Database
from glassdesk.toolbox import results
from glassdesk.toolbox.builtin import Builtin, builtin_tool
from glassdesk.toolbox.business.job import Jobs
from glassdesk.toolbox.business.tables import as_result, file_of, step_named, value_of

SECONDS, MEMORY_BYTES, PRINTED_BYTES = 10, 256 * 2**20, 1_000_000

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

    async def _run(self, requester: Requester, code: str, inputs: dict[str, str] | None = None) -> Result:
        steps = {name: await step_named(self.db, requester, result) for name, result in (inputs or {}).items()}
        values = {}
        for name, step in steps.items():
            table = await file_of(self.db, requester, step, rows.ROWS_TYPE)
            value = (
                (await asyncio.to_thread(rows.read, table)).records
                if table
                else await value_of(self.db, requester.user.id, step)
            )
            values[name] = await asyncio.to_thread(_with_floats, value)
        untrusted = any(step.untrusted for step in steps.values())
        try:
            async with self.jobs.turn_of(requester.user.id):
                value, printed = await _evaluate(code, values)
            result = await asyncio.to_thread(_as_result, requester, value, printed)
        except Invalid as error:
            result = results.of_text(str(error), str, is_error=True)
        return replace(result, untrusted=untrusted)


async def _evaluate(code: str, inputs: dict[str, Any]) -> tuple[Any, str]:
    import pydantic_monty as monty

    printed = monty.CollectString(PRINTED_BYTES)
    limits = monty.ResourceLimits(max_feed_duration_secs=SECONDS, max_memory=MEMORY_BYTES)
    try:
        async with monty.AsyncMonty() as pool, pool.checkout(limits=limits, os_policy={"sleep": "zero"}) as session:
            return await session.feed_run(code, inputs=inputs, print_callback=printed), printed.output
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        raise Invalid(printed.output[-2000:] + error.display()[-4000:]) from None
    except monty.MontyError as error:
        text = _("The code was stopped: it may take %(n)d seconds and 256 MB (%(cause)s).", n=SECONDS, cause=error)
        raise Invalid(text) from None


def _as_result(requester: Requester, value: Any, printed: str) -> Result:
    try:
        if value and isinstance(value, list) and all(isinstance(each, dict) for each in value):
            table = rows.of_records([{str(name): cell for name, cell in each.items()} for each in value])
            content = rows.written(table.columns, ([each.get(name) for name in table.names] for each in table.records))
            return as_result(requester, content, **({"printed": printed[:5000]} if printed else {}))
        told = {"value": value, "printed": printed} if printed else {"value": value}
        return results.of_text(json.dumps(told, ensure_ascii=False, default=str), str)
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(_("The last line's value cannot be written as JSON (%(cause)s).", cause=error)) from None


def _with_floats(value: Any) -> Any:
    """Code mixes them with its own floats, which a Decimal would refuse."""
    if isinstance(value, dict):
        return {name: _with_floats(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_with_floats, value))
    return float(value) if rows.is_number(value) and not isinstance(value, int) else value
