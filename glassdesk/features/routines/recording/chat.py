"""Loads the chat that a routine is saved from: what its user typed, and what its calls gave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from glassdesk.core.builtin_servers import CHARTS, DATA, OPEN_FILE, REPORTS
from glassdesk.core.tools import Arguments, Tool
from glassdesk.features.routines.values.outputs import StepOutput, digest_of, load_output
from glassdesk.features.routines.values.results import RecordedResult
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow

# Each tool stands under its server's name and its own.
Tools = Mapping[tuple[str, str], Tool]


@dataclass
class RecordedCall:
    """This is one call that a routine is made of. It is a step of the chat, or all the pages of one list."""

    step: StepRow
    server: str
    tool: str
    arguments: Arguments
    secret_arguments: list[Arguments]  # These are the arguments as they were sent, and as the log has them.
    output: StepOutput
    digest: str
    day: date
    message: str

    @cached_property
    def result(self) -> RecordedResult:
        return RecordedResult(self.arguments, self.output.text)

    @property
    def holds_values(self) -> bool:
        """Tells whether later calls may take values from it. Opening a spreadsheet gives only a sample of its rows."""
        opens_tables = self.tool == OPEN_FILE and isinstance(self.output.value, dict) and "tables" in self.output.value
        return brings_facts(self.server, self.tool) and not opens_tables


def brings_facts(server: str, tool: str) -> bool:
    """Tells whether a call gives data, and does not only lay it out or list what there is."""
    return server not in (CHARTS, REPORTS) and (server, tool) != (DATA, "list_tables")


async def load_calls(db: Database, thread: Sequence[RunRecord], steps: Sequence[StepRow]) -> list[RecordedCall]:
    user_id = thread[-1].run.user_id
    records = {record.run.id: record for record in thread}
    calls = []
    for step in steps:
        output = await load_output(db, user_id, step)
        record = records[step.run_id]
        calls.append(
            RecordedCall(
                step=step,
                server=step.server,
                tool=step.tool,
                arguments=step.arguments,
                secret_arguments=[db.vault.open(step.sealed_arguments), step.logged_arguments or step.arguments],
                output=output,
                digest=await digest_of(db, user_id, output),
                day=record.day,
                message=record.messages[0].text,
            )
        )
    return calls
