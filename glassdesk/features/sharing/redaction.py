"""Makes the form of a chat that leaves its owner. The page, the exports and a copy are all made from it.

It names each field that travels, so a field that a table gains later stays behind.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any

from glassdesk.core.apps import REPLY_TYPE
from glassdesk.core.builtin_servers import MEMORIES, may_be_model_written
from glassdesk.core.i18n import _
from glassdesk.core.tools import short_id
from glassdesk.store.db.vault import Vault
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import MessageRow, RunRow, StepRow
from glassdesk.text.masking.masker import Masker

# A summary stays behind, since it may repeat memories.
_RUN_FIELDS = (
    *("id", "thread_id", "user_id", "assistant", "mode", "regenerates"),
    *("created_at", "timezone", "due_on", "language"),
)
_STEP_FIELDS = (
    *("id", "run_id", "parent_id", "message_id", "kind", "seq", "changed_seq", "server", "tool", "status"),
    *("duration_ms", "began_at", "ended_at", "decision", "rule"),
    *("may_have_written", "is_effect_unknown", "untrusted", "complete"),
)
_OUTPUT_FIELDS = ("result", "links", "table_outline")

# This is the caller of each run that was copied.
COPY = "copy"


def find_withheld_steps(records: Sequence[RunRecord], readers_of_memories: Collection[str]) -> list[str]:
    """Lists the steps whose results are memories, or were made from them by a nested read or by reference."""
    withheld: list[str] = []
    for record in records:
        for step in record.steps:
            arguments = json.dumps(step.arguments)
            names_withheld_step = any(short_id(step_id) in arguments for step_id in withheld)
            if step.server == MEMORIES or step.id in readers_of_memories or names_withheld_step:
                withheld.append(step.id)
    return withheld


def learn_secrets(masker: Masker, records: Sequence[RunRecord], vault: Vault) -> Masker:
    """Returns a masker that also knows the secrets in the chat's arguments, which a message may repeat."""
    arguments = [vault.open(step.sealed_arguments) for record in records for step in record.steps]
    return masker.with_secrets_of(arguments)


def redact(
    records: Sequence[RunRecord], withheld_step_ids: Collection[str], masker: Masker, open_run_id: str | None = None
) -> list[RunRecord]:
    """Returns the runs without memories, thinking, approvals and secrets. Of the open run, only the request stays."""
    withheld = set(withheld_step_ids)
    redacted = []
    for record in records:
        run = RunRow(**_pick(record.run, _RUN_FIELDS), caller=COPY)
        if run.id == open_run_id:
            redacted.append(RunRecord(run, [_redact_message(record.messages[0], masker)]))
            continue
        messages = [_redact_message(message, masker) for message in record.messages]
        # A model's thinking is left out because it quotes the memories that the model was given.
        shown = [step for step in record.steps if step.server != MEMORIES and step.kind != "thinking"]
        steps = [_redact_step(step, step.id in withheld, masker) for step in shown]
        run.ending = record.run.ending
        run.answered_by = record.run.answered_by
        run.end_seq = record.run.end_seq
        run.error = record.run.error and masker.mask_text(record.run.error)
        redacted.append(RunRecord(run, messages, steps))
        # A figure is marked by its place in the answer, which a new mask would move.
        if redacted[-1].answer == record.answer:
            run.figures = [figure for figure in record.run.figures if figure["source"] not in withheld]
    return redacted


def _redact_message(message: MessageRow, masker: Masker) -> MessageRow:
    return MessageRow(**_pick(message, ("id", "run_id", "seq", "role")), text=masker.mask_text(message.text))


def _redact_step(step: StepRow, is_withheld: bool, masker: Masker) -> StepRow:
    redacted = StepRow(**_pick(step, _STEP_FIELDS), arguments={}, sealed_arguments="")
    if is_withheld:
        redacted.result = _("This is not shared, since it was made from a memory.")
        return redacted
    redacted.sqlmodel_update(_pick(step, _OUTPUT_FIELDS))
    # What a server has sent for its app alone may be a credential, and the owner has not seen it.
    redacted.files = [file for file in step.files if file["media_type"] != REPLY_TYPE]
    redacted.arguments = masker.mask_value(step.logged_arguments or step.arguments)
    redacted.log = [masker.mask_text(line) for line in step.log]
    is_masked_by_gate = step.kind == "tool" and not may_be_model_written(step.server)
    if step.result and not is_masked_by_gate:
        redacted.result = masker.mask_text(step.result)
    return redacted


def _pick(row: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}
