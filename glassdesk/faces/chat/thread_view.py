"""Shows a thread on one chat page, and follows its run while that is live."""

import asyncio
from collections.abc import Iterable
from itertools import pairwise

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.core.apps import APP
from glassdesk.core.concurrency import stop
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.events import Event, Said
from glassdesk.core.feed import Feed
from glassdesk.core.users import User
from glassdesk.faces.chat.compat.page_socket import PageSocket
from glassdesk.faces.chat.transcript import Transcript
from glassdesk.features.ratings.service import Ratings
from glassdesk.runtime.chats import is_chat
from glassdesk.runtime.run import Run
from glassdesk.runtime.runtime import Runtime
from glassdesk.store import records, runs

# Events are sent in batches, since a message for each token would freeze the browser. A quick step is drawn only once.
BATCH_SECONDS = 0.1
# A chat opens on its last turns, since the page takes time for each message that it draws.
TURNS_AT_FIRST = 5
RUNS_ADDED_AT_A_TIME = 20


class ThreadView:
    """A view knows what its page shows. A bubble is one of the user's own messages there."""

    def __init__(self, runtime: Runtime, socket: PageSocket, thread_id: str | None) -> None:
        self.thread_id = thread_id
        self._runtime = runtime
        self._socket = socket
        self._transcript = Transcript(runtime.settings.root_path)
        self._runs_by_bubble: dict[str, str] = {}
        self._runs_shown = 0
        self._runs_left_out: int | None = None if thread_id else 0  # it is settled when the thread is first drawn
        self._run_ids: set[str] = set()  # all that the page has shown
        self._passing_ids: list[str] = []  # the messages that are true only until the live run ends
        self._following: asyncio.Task[None] | None = None

    @property
    def is_following(self) -> bool:
        return self._following is not None and not self._following.done()

    def run_id_for(self, bubble_id: str) -> str:
        return self._runs_by_bubble.get(bubble_id, bubble_id)

    def has_shown(self, run_id: str) -> bool:
        return run_id in self._run_ids

    def remove_at_end(self, message_id: str) -> None:
        self._passing_ids.append(message_id)

    async def stop_following(self) -> None:
        await stop(self._following)

    async def show_run(self, user: User, run: Run, bubble_id: str | None, is_edit: bool) -> None:
        """Shows a run that this page has started. `bubble_id` is given if the page has drawn the message itself."""
        self._runs_shown += 1
        has_missed_runs = run.number != self._runs_shown  # the thread has gone on in another tab or face
        if is_edit or has_missed_runs:
            await self.redraw(user)
            return
        asked = run.feed.events[0]
        self._note_bubbles([asked])
        if bubble_id:
            self._runs_by_bubble[bubble_id] = run.id
        self._transcript = self._transcript.for_next_run()
        if run.ctx.caller == APP:
            self._transcript.app_run_ids.add(run.id)
        if run.assistant:
            self._transcript.chat_run_ids.add(run.id)
        await self._follow(user, run.feed, self._transcript, after=asked.seq if bubble_id else 0)

    async def show_earlier(self, user: User) -> None:
        if self._runs_left_out:
            self._runs_left_out = max(self._runs_left_out - RUNS_ADDED_AT_A_TIME, 0)
            await self.redraw(user)

    async def redraw(self, user: User) -> None:
        """Shows the thread as it is stored, and goes on live from there."""
        thread_id = self.thread_id
        if thread_id is None:
            return
        await self.stop_following()
        try:
            assistant = await self._runtime.db.run(runs.find_last_assistant, user.id, thread_id)
            feeds = await self._runtime.sessions.feeds(user, thread_id)
            before_edits = await self._runtime.db.run(records.list_changes_before_edits, user.id, thread_id)
            transcript = await self._make_transcript(user, thread_id)
        except GlassdeskError as error:
            self.thread_id = None
            self._runs_shown = 0
            self._runs_left_out = 0
            await self._socket.refuse_thread(str(error))
            return
        if assistant not in self._runtime.assistants.all:  # the page goes blank for one that it does not know
            assistant = DEFAULT_ASSISTANT
        self._transcript = transcript
        self._note_bubbles(feed.events[0] for feed in feeds)
        self._runs_shown = len(feeds)

        # A live feed grows while the thread is drawn, so its state is taken before anything is awaited.
        last_feed = feeds[-1]
        is_live = not last_feed.closed
        last_seq = last_feed.events[-1].seq
        left_out = self._count_runs_to_leave_out(feeds, transcript)
        events_by_run = {feed.run_id: list(feed.events) for feed in feeds[left_out:]}
        if left_out:
            transcript.leave_out(event for feed in feeds[:left_out] for event in feed.events)

        replaced_ids = {one.run_id for one, after in pairwise(feeds) if after.run_id in transcript.regenerating_ids}
        for run_id, events in events_by_run.items():
            changes = before_edits.get(run_id)
            if changes:
                await asyncio.to_thread(transcript.add_changes_before_edit, run_id, changes)
            if run_id in replaced_ids:
                await asyncio.to_thread(transcript.add_replaced_answer, events)
            else:
                await transcript.draw(events)
        messages = list(transcript.messages.values())
        await self._socket.resume_thread(thread_id, assistant, messages, list(transcript.elements.values()))
        if is_live:
            await self._follow(user, last_feed, transcript, after=last_seq)
        else:
            await self._socket.show_idle()

    def _count_runs_to_leave_out(self, feeds: list[Feed], transcript: Transcript) -> int:
        """Cuts only between turns, and never takes away what the page has shown. An app's call is not a turn."""
        within_turns = transcript.regenerating_ids | transcript.app_run_ids
        starts = [place for place, feed in enumerate(feeds) if feed.run_id not in within_turns]
        most = starts[-TURNS_AT_FIRST] if len(starts) > TURNS_AT_FIRST else 0
        if self._runs_left_out is not None:
            most = min(most, self._runs_left_out)
        self._runs_left_out = max((start for start in starts if start <= most), default=0)
        return self._runs_left_out

    async def _make_transcript(self, user: User, thread_id: str) -> Transcript:
        """Returns an empty transcript that knows what the thread's events do not tell of its runs."""
        rows = await self._runtime.db.run(runs.list_rows, thread_id)
        return Transcript(
            self._runtime.settings.root_path,
            app_run_ids={row.id for row in rows if row.caller == APP},
            chat_run_ids={row.id for row in rows if is_chat(row)},
            regenerating_ids={row.id for row in rows if row.regenerates},
            verdicts=await self._runtime.service(Ratings).list_verdicts(user, thread_id),
        )

    def _note_bubbles(self, first_events: Iterable[Event]) -> None:
        for event in first_events:
            self._run_ids.add(event.run_id)
            if isinstance(event, Said):
                self._runs_by_bubble[event.message_id] = event.run_id

    async def _follow(self, user: User, feed: Feed, transcript: Transcript, after: int) -> None:
        async def draw_until_end() -> None:
            await self._socket.show_busy()
            await _let_gather(feed, after, is_streaming=False)
            async for batch in self._runtime.sessions.follow(user, feed, after):
                await self._socket.apply(await transcript.draw(batch))
                await _let_gather(feed, batch[-1].seq, is_streaming=batch[-1].type == "text")
            while self._passing_ids:
                await self._socket.delete_message(self._passing_ids.pop())
            await self._socket.show_idle()

        await self.stop_following()
        self._following = asyncio.create_task(draw_until_end())


async def _let_gather(feed: Feed, after: int, is_streaming: bool) -> None:
    """Waits until the next batch is due. The first token of a message and the end of the run are due at once."""

    def has_first_token() -> bool:
        return not is_streaming and feed.last_seq > after and feed.events[-1].type == "text"

    await feed.until(has_first_token, BATCH_SECONDS)
