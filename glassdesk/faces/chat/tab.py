"""One open chat page. It starts runs and follows them, and owns none."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlencode

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.core.concurrency import stop
from glassdesk.core.context import REHEARSING, STEPPING, Mode, mode_of
from glassdesk.core.errors import Conflict, GlassdeskError, NotFound, NotSignedIn, TooLarge
from glassdesk.core.events import Event, Said
from glassdesk.core.feed import Feed
from glassdesk.core.i18n import _, speaking
from glassdesk.core.tools import UPLOADS
from glassdesk.core.users import User
from glassdesk.faces.chat.prompts import Command, commands_of
from glassdesk.faces.chat.status import command_menu, status_for, thread_status
from glassdesk.faces.chat.transcript import Transcript, failure
from glassdesk.features.routines.launcher import Launcher, Runnable, Work
from glassdesk.features.tour.script import invitation
from glassdesk.features.tour.service import Tour
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.features.uploads.service import call_to_open
from glassdesk.gate.request import Call
from glassdesk.runtime.run import Run
from glassdesk.runtime.runtime import Runtime
from glassdesk.runtime.sessions import MAX_ATTACHED, too_many_attached
from glassdesk.store import records, runs, threads
from glassdesk.store.tables.base import new_id
from glassdesk.toolbox.mcp.synthetic_tools import READ_RESOURCE

# A message for each token would freeze the browser.
BATCH_SECONDS = 0.1

Switch = Literal["rehearsal", "step"]


@dataclass
class Tab:
    id: str
    runtime: Runtime
    sign_in: str
    user: User
    thread_id: str | None
    emit: Callable[[str, Any], Awaitable[None]]
    language: str
    assistant: str | None = None  # for a new chat
    typed_with_command: str = ""
    _mode: Mode = "live"  # until there is a thread to keep that
    _transcript: Transcript = field(init=False)
    # For the next message: each a server, and a URI or an upload.
    _attached: list[tuple[str, str]] = field(default_factory=list)
    _runs_by_bubble: dict[str, str] = field(default_factory=dict)
    _commands: list[dict[str, str]] = field(default_factory=list)
    _runnables: dict[str, Runnable] = field(default_factory=dict)  # by their commands
    _following: asyncio.Task[None] | None = None
    _runs_shown: int = 0
    _status: dict[str, Any] | None = None
    # Socket messages are handled side by side. Stop must not overtake the message that it is meant for.
    _in_order: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self._transcript = Transcript(self.runtime.settings.root_path)

    @property
    def panel(self) -> str:
        return f"/panel/{self.id}"

    @property
    def attached_files(self) -> list[str]:
        """Names the uploads that wait for the next message or command."""
        return [name for server, name in dict.fromkeys(self._attached) if server == UPLOADS]

    @property
    def is_following(self) -> bool:
        return bool(self._following and not self._following.done())

    @property
    def is_idle(self) -> bool:
        return not (self.is_following or self._in_order.locked())

    async def open(self) -> None:
        async with self._in_order:
            await self.emit("task_end", {})
            await self.show_status()
            await self._redraw()
        await self.runtime.toolbox.settled(self.user)  # which finds the prompts behind their own credentials

    async def close(self) -> None:
        await stop(self._following)

    async def send(self, text: str, bubble_id: str, command_id: str | None = None, files: Sequence[str] = ()) -> None:
        """The page has drawn the message itself, as `bubble_id`."""
        async with self._in_order:
            try:
                self._attached += [(UPLOADS, name) for name in await self._names_of(files)]
                if command_id is None and files and not text.strip():
                    await self.emit("delete_message", {"id": bubble_id})
                    await self._start(_("Briefly, what is in this?"), [])
                elif command_id is None:
                    await self._start(text, [], bubble_id)
                elif command_id in self._runnables:
                    await self.emit("delete_message", {"id": bubble_id})
                    await self._tell(panel=f"/run?{urlencode({'what': self._runnables[command_id].key})}", draft=text)
                    await self.show_status()  # with what is attached, which can be removed
                elif not (command := (await commands_of(self.user, self.runtime)).get(command_id)):
                    raise NotFound(_("There is no such prompt."))
                elif command.prompt.arguments:
                    self.typed_with_command = text
                    await self.emit("delete_message", {"id": bubble_id})
                    await self._tell(panel=f"/prompt?{urlencode({'id': command.id})}")
                else:
                    await self._start(f"{command.message({})} {text}".strip(), [command.call({})], bubble_id)
            except GlassdeskError as error:
                if isinstance(error, Conflict):  # another tab began a run here
                    await self._redraw()
                await self.emit("delete_message", {"id": bubble_id})
                await self._give_back(text, error)

    async def edit(self, text: str, bubble_id: str) -> None:
        async with self._in_order:
            try:
                await self._start(text, [], replaces=self._runs_by_bubble.get(bubble_id, bubble_id))
            except GlassdeskError as error:
                await self._redraw()  # the page has dropped what followed the message
                await self._give_back(text, error)

    async def use_prompt(self, command: Command, values: dict[str, str]) -> None:
        async with self._in_order:
            await self._start(command.message(values), [command.call(values)])
            self.typed_with_command = ""
            await self._tell(panel=None)

    async def start_call(self, call: Call) -> None:
        async with self._in_order:
            sessions = self.runtime.sessions
            await self._show(
                await sessions.start_call(self.user, call, caller="chat", thread_id=self.thread_id, mode=self._mode)
            )
            await self._tell(panel=None)

    async def start_work(self, work: Work) -> None:
        async with self._in_order:
            run = await self.runtime.service(Launcher).start(
                self.user, work, caller="chat", thread_id=self.thread_id, mode=self._mode, files=self.attached_files
            )
            await self._show(run)
            self._attached = [(server, name) for server, name in self._attached if server != UPLOADS]
            await self._tell(panel=None)
            await self.show_status()

    async def attach(self, server: str, uri: str) -> None:
        if len(self._attached) >= MAX_ATTACHED:
            raise TooLarge(too_many_attached())
        self._attached += [] if (server, uri) in self._attached else [(server, uri)]
        await self.show_status()
        await self._tell(panel=None)

    async def detach(self, resource: object) -> None:
        self._attached = [each for each in self._attached if list(each) != resource]
        await self.show_status()

    async def turn(self, switch: Switch, is_on: bool) -> None:
        async with self._in_order:
            switches = {"rehearsal": self._mode in REHEARSING, "step": self._mode in STEPPING, switch: is_on}
            mode = mode_of(switches["rehearsal"], switches["step"])
            if self.thread_id:
                await self.runtime.db.run(threads.set_mode, self.user.id, self.thread_id, mode)
            self._mode = mode
        await self.show_status()
        if self.thread_id:
            self.runtime.changes.notify()  # for other tabs on this thread

    async def stop_run(self) -> None:
        async with self._in_order:
            if self.thread_id:
                is_following = self.is_following
                await self.runtime.sessions.cancel(self.user, thread_id=self.thread_id)
                if not is_following:
                    await self._redraw()

    async def still_signed_in(self) -> bool:
        user = await self.runtime.accounts.holder(self.sign_in, "browser")
        self.user = user or self.user
        return user is not None

    async def show_status(self) -> None:
        with speaking(self.language):  # it may be another's doing that calls for it
            await self._show_status()

    async def _show_status(self) -> None:
        if self.thread_id:
            self._mode = await self.runtime.db.run(threads.mode, self.user.id, self.thread_id)
        own = {"tab": self.panel, "attached": list(self._attached)}
        await self._tell_status(await status_for(self.user, self.runtime, self._mode, self.thread_id) | own)
        runnables = await self.runtime.service(Launcher).runnables(self.user)
        self._runnables = {each.key.removeprefix("workflow:"): each for each in runnables}
        commands = command_menu(await commands_of(self.user, self.runtime), self._runnables)
        if commands != self._commands:
            self._commands = commands
            await self.emit("set_commands", commands)

    async def _tell_status(self, status: dict[str, Any]) -> None:
        if status != self._status:
            self._status = status
            await self._tell(status=status)

    async def _names_of(self, files: Sequence[str]) -> list[str]:
        return [
            (await self.runtime.db.run(uploads_queries.owned, self.user.id, id)).name
            for id in files[: MAX_ATTACHED + 1]
        ]

    async def _start(
        self, text: str, prompts: list[Call], bubble_id: str | None = None, replaces: str | None = None
    ) -> None:
        if not await self.still_signed_in():
            raise NotSignedIn(_("You are signed out: copy your message, and reload the page to sign in."))
        if self.thread_id is None and text == invitation() and self.runtime.settings.demo:
            await self._show(await self.runtime.service(Tour).start(self.user, self._mode in REHEARSING), bubble_id)
            return
        attached = prompts + [
            call_to_open(name) if server == UPLOADS else Call(server, READ_RESOURCE, {"uri": name})
            for server, name in dict.fromkeys(self._attached)
        ]
        run = await self.runtime.sessions.start(
            self.user,
            text,
            caller="chat",
            thread_id=self.thread_id,
            assistant=None if self.thread_id else self.assistant,
            attached=attached,
            replaces=replaces,
            mode=self._mode,
        )
        await self._show(run, bubble_id, is_edit=replaces is not None)
        if self._attached:
            self._attached = []
            await self.show_status()

    async def _show(self, run: Run, bubble_id: str | None = None, is_edit: bool = False) -> None:
        if self.thread_id is None:
            self.thread_id = run.ctx.thread_id
            await self.emit("first_interaction", {"interaction": "message", "thread_id": self.thread_id})
            if self._status and run.ctx.mode == self._mode:  # then nothing else has changed
                await self._tell_status(self._status | thread_status(self.runtime.settings.root_path, self.thread_id))
            else:
                await self.show_status()
        self._runs_shown += 1
        if is_edit or run.number != self._runs_shown:  # or the thread went on elsewhere
            await self._redraw()
            return
        asked = run.feed.events[0]
        self._note_bubbles([asked])
        self._runs_by_bubble |= {bubble_id: run.id} if bubble_id else {}
        self._transcript = self._transcript.going_on()
        await self._follow(run.feed, self._transcript, after=asked.seq if bubble_id else 0)

    def _note_bubbles(self, first_events: Iterable[Event]) -> None:
        self._runs_by_bubble |= {event.message_id: event.run_id for event in first_events if isinstance(event, Said)}

    async def _redraw(self) -> None:
        """Shows the whole thread, and goes on live from there."""
        if self.thread_id is None:
            return
        await stop(self._following)
        try:
            assistant = await self.runtime.db.run(runs.last_assistant, self.user.id, self.thread_id)
            feeds = await self.runtime.sessions.feeds(self.user, self.thread_id)
            before_edits = await self.runtime.db.run(records.changes_before_edits, self.user.id, self.thread_id)
        except GlassdeskError as error:
            self.thread_id, self._runs_shown = None, 0
            await self.emit("resume_thread_error", str(error))
            return
        if assistant not in self.runtime.assistants.all:  # the page goes blank for one that it does not know
            assistant = DEFAULT_ASSISTANT
        transcript = self._transcript = Transcript(self.runtime.settings.root_path)
        last = feeds[-1]
        self._note_bubbles(feed.events[0] for feed in feeds)
        is_live, shown, self._runs_shown = not last.closed, last.events[-1], len(feeds)
        events_so_far = {feed.run_id: list(feed.events) for feed in feeds}  # a live feed grows meanwhile
        for run_id, events in events_so_far.items():
            if changes := before_edits.get(run_id):
                await asyncio.to_thread(transcript.add_changes_before_edit, run_id, changes)
            await transcript.draw(events)
        page = {"steps": list(transcript.messages.values()), "elements": list(transcript.elements.values())}
        await self.emit("first_interaction", {"interaction": "resume", "thread_id": self.thread_id})
        await self.emit("resume_thread", {"id": self.thread_id, "metadata": {"chat_profile": assistant}, **page})
        if is_live:
            await self._follow(last, transcript, after=shown.seq)
        else:
            await self.emit("task_end", {})

    async def _follow(self, feed: Feed, transcript: Transcript, after: int) -> None:
        async def follow() -> None:
            await self.emit("task_start", {})
            async for batch in self.runtime.sessions.follow(self.user, feed, after):
                for name, payload in await transcript.draw(batch):
                    await self.emit(name, payload)
                if batch[-1].type == "text":
                    await feed.changes.until(lambda: feed.closed, BATCH_SECONDS)
            await self.emit("task_end", {})

        await stop(self._following)
        self._following = asyncio.create_task(follow())

    async def _give_back(self, text: str, error: GlassdeskError) -> None:
        """A message that was refused returns to the box where it was typed."""
        await self.emit("new_message", failure(new_id(), str(error)))
        await self._tell(draft=text)
        await self.show_status()  # with what it had attached

    async def _tell(self, **news: object) -> None:
        """To public/chat.js."""
        await self.emit("window_message", {"glassdesk": news})
