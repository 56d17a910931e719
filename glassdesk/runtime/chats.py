"""Defines the kind of run in which an assistant answers a message."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from glassdesk.agent.assistants import DEFAULT_ASSISTANT, Assistant
from glassdesk.agent.chat import ChatAgent
from glassdesk.core.builtin_servers import DESK, KNOWLEDGE
from glassdesk.core.context import RunContext
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.users import User
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.inference.embeddings import Embeddings
from glassdesk.runtime import deleted_assistants
from glassdesk.runtime.assistants import Assistants
from glassdesk.runtime.feature import AfterTurn, BeforeTurn, RunKind
from glassdesk.runtime.notices import describe_absences
from glassdesk.store import records, runs
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import notify
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.runs import RunRow
from glassdesk.toolbox.toolbox import Toolbox


def is_chat(run: RunRow) -> bool:
    return run.assistant is not None


@dataclass
class Chats:
    """This makes a chat's kind anew for each run, so that a run keeps its assistant if an admin edits that."""

    db: Database
    gate: Gate
    toolbox: Toolbox
    embeddings: Embeddings
    assistants: Assistants
    agent: ChatAgent
    before_turn: list[BeforeTurn] = field(default_factory=list)
    after_turn: list[AfterTurn] = field(default_factory=list)

    async def choose_assistant(self, user: User, thread_id: str | None, name: str | None) -> tuple[Assistant, str]:
        """Returns the named assistant, or else the thread's, with a notice for the user that is mostly empty.

        If the thread's assistant has been deleted, it returns the default one, and the notice says so.
        """
        if name:
            return self.assistants.named(name), ""
        last_name = None
        if thread_id:
            last_name = await self.db.run(runs.find_last_assistant, user.id, thread_id)
        if not last_name:
            return self.assistants.named(DEFAULT_ASSISTANT), ""
        if last_name in self.assistants.all:
            return self.assistants.all[last_name], ""
        default = self.assistants.named(DEFAULT_ASSISTANT)
        return default, deleted_assistants.notice_for_chat(last_name, default)

    async def attachments_of(self, user: User, thread_id: str, run_id: str) -> list[Call]:
        """Returns the calls that read what came with an earlier message, so that an edit of it has them too."""
        for record in await self.db.run(records.load_thread, user.id, thread_id):
            if record.run.id == run_id:
                vault = self.db.vault
                return [Call(step.server, step.tool, vault.open(step.sealed_arguments)) for step in record.attached]
        return []

    def kind_to_start(self, assistant: Assistant, notice: str, attached: Sequence[Call]) -> RunKind:
        return RunKind(
            matches=is_chat,
            work=partial(self._answer, assistant),
            opening=partial(self._open_turn, notice, list(attached)),
        )

    async def kind_to_resume(self, record: RunRecord, ctx: RunContext) -> RunKind:
        """Returns the kind for a chat that is taken up. If its assistant has been deleted, the user is told once."""
        name = record.run.assistant
        assert name is not None
        assistant = self.assistants.all.get(name)
        if assistant is None:
            assistant = self.assistants.named(DEFAULT_ASSISTANT)
            notice = deleted_assistants.notice_for_run(name, assistant)
            if all(message.text != notice for message in record.messages):
                await notify(self.db, ctx, notice)
        return RunKind(matches=is_chat, work=partial(self._answer, assistant))

    def tools_of(self, record: RunRecord) -> tuple[str, ...] | None:
        """Names the tools that the run's assistant may call. None stands for all, as in a run that is no chat."""
        if record.run.assistant is None:
            return None
        assistant = self.assistants.all.get(record.run.assistant)
        if assistant is None:  # a run never gains a tool by the deletion of its assistant
            return (*deleted_assistants.tools_used_in(record), DESK)
        if assistant.tools is None:
            return None
        if assistant.collections:
            return (*assistant.tools, KNOWLEDGE, DESK)
        return (*assistant.tools, DESK)

    def own_model_of(self, record: RunRecord) -> str | None:
        assistant = self.assistants.all.get(record.run.assistant or "")
        return assistant.model if assistant else None

    async def _open_turn(self, notice: str, attached: Sequence[Call], record: RunRecord, ctx: RunContext) -> None:
        """Does all that comes before the model is asked: the notices, the attachments, and the features' hooks."""
        if notice:
            await notify(self.db, ctx, notice)
        await self.toolbox.settled(ctx.user)
        absences = describe_absences(ctx.user, self.toolbox, self.embeddings)
        if absences and absences != await self.db.run(records.find_last_notice, ctx.thread_id):
            await notify(self.db, ctx, absences)
        message = record.messages[0]
        for call in attached:
            step = await self.gate.call(replace(call, message_id=message.id, id=new_id()), ctx)
            if step.status not in SUCCEEDED:
                raise Invalid(_("What you attached could not be read: %(cause)s", cause=step.result))
        for hook in self.before_turn:
            await hook(ctx, message.text)

    async def _answer(self, assistant: Assistant, record: RunRecord, ctx: RunContext) -> None:
        await self.agent(assistant, record, ctx)
        for hook in self.after_turn:
            await hook(ctx)
