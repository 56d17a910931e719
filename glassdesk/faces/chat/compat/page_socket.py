"""Sends the socket messages that Chainlit's page understands."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from glassdesk.faces.chat.compat.messages import Change, Item

_UNDOES = {"delete_message": "new_message", "remove_element": "element"}


@dataclass(frozen=True)
class PageSocket:
    emit: Callable[[str, Any], Awaitable[None]]

    async def show_busy(self) -> None:
        await self.emit("task_start", {})

    async def show_idle(self) -> None:
        await self.emit("task_end", {})
        await self.tell_script(is_idle=True)

    async def apply(self, changes: Iterable[Change]) -> None:
        """Sends the changes. Of several versions of an item, the last is sent in the place of the first."""
        latest: dict[tuple[str, str], Item] = {}
        for name, item in changes:
            if name in _UNDOES:  # so that an item which comes back is sent after its removal
                latest.pop((_UNDOES[name], item["id"]), None)
            latest[name, item["id"]] = item
        for (event, _id), item in latest.items():
            await self.emit(event, item)

    async def add_message(self, message: Item) -> None:
        await self.emit("new_message", message)

    async def delete_message(self, message_id: str) -> None:
        await self.emit("delete_message", {"id": message_id})

    async def set_commands(self, commands: list[dict[str, str]]) -> None:
        await self.emit("set_commands", commands)

    async def begin_thread(self, thread_id: str) -> None:
        """Tells the page of a new chat which thread it has become."""
        await self.emit("first_interaction", {"interaction": "message", "thread_id": thread_id})

    async def resume_thread(
        self, thread_id: str, assistant: str | None, messages: list[Item], elements: list[Item]
    ) -> None:
        """Replaces all that the page shows."""
        await self.emit("first_interaction", {"interaction": "resume", "thread_id": thread_id})
        thread = {"id": thread_id, "metadata": {"chat_profile": assistant}, "steps": messages, "elements": elements}
        await self.emit("resume_thread", thread)

    async def refuse_thread(self, reason: str) -> None:
        await self.emit("resume_thread_error", reason)

    async def reload(self) -> None:
        await self.emit("reload", {})

    async def tell_script(self, **news: object) -> None:
        """Sends news to our own script on the page, public/chat.js."""
        await self.emit("window_message", {"glassdesk": news})
