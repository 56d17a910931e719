"""Selects the tools that the model is offered: all of them if the user has few, and otherwise those the chat needs."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from glassdesk.agent.aliases import alias_for
from glassdesk.agent.desk_tools import READ_RESULT, SEARCH_TOOLS, names_found_by
from glassdesk.agent.prompt import as_brief_function, as_function
from glassdesk.agent.standing_offer import Room, StandingOffer
from glassdesk.agent.window import count_tokens, tokens_in_function
from glassdesk.core.builtin_servers import DATA, is_upload
from glassdesk.core.steps import Step
from glassdesk.core.tools import Tool
from glassdesk.core.users import Author
from glassdesk.inference.embeddings import PATIENCE_SECONDS
from glassdesk.store.records import RunRecord, Use
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.search import ToolSearch

# Up to this many tools of servers are all offered.
ALL_UP_TO = 30
# Past that, a search finds this many for the user's message, and for the message before it.
FOR_THE_MESSAGE = 8
FOR_THE_ONE_BEFORE = 3
# An offer that already holds most tools is changed only for the best few of those.
ESSENTIAL_MATCHES = 3
MOST_CHOSEN = 50
# OpenAI refuses a request with more tools than this.
MOST_OFFERED = 128
# The chosen tools may fill this share of the window.
WINDOW_SHARE = 0.35
# The most wanted tool alone may fill this share.
FIRST_SHARE = 0.6
# The built-in tools may fill this share. Those that do not fit can be found by a search.
BUILTIN_SHARE = 0.3
# They give way to long messages: together with the user's last two, they may fill this share.
WITH_MESSAGES_SHARE = 0.65
# This leaves room for the chosen tools, and for those that search and read on.
MOST_BUILTINS = MOST_OFFERED - MOST_CHOSEN - 2


def are_many(tools: Sequence[Tool]) -> bool:
    """Tells whether there are too many tools to offer them all.

    `ALL_UP_TO` counts only what servers list, and not built-in tools or synthetic ones for resources and signing in.
    Nor does it count tools with cues, which are the sample company's for whole tables.
    """
    return sum(bool(tool.definition) and not tool.cues for tool in tools) > ALL_UP_TO or len(tools) > MOST_OFFERED


@dataclass
class ToolSelector:
    """A selector serves one run. It keeps only names, so a tool that is withdrawn meanwhile is not offered again."""

    search: ToolSearch
    thread: Sequence[RunRecord]  # the thread's latest runs
    uses: Sequence[Use]  # the tools used in the whole thread, the latest last
    is_constrained: bool = False  # such a model is small: it reads slowly, and chooses worse with each tool
    offer: StandingOffer = field(default_factory=StandingOffer)
    _recent_names: list[str] = field(default_factory=list)  # used or found in this run, the latest first
    _best_names: list[str] | None = None

    def __post_init__(self) -> None:
        if not self.thread:
            return
        present = self.thread[-1]
        for step in present.tool_steps:
            if not _is_attached_upload(step, present):
                self.note(step)

    def note(self, step: Step | StepRow) -> None:
        """Remembers the tool that a step used, or the tools that it found."""
        self._recent_names[:0] = _names_in(step)

    async def select(self, tools: Sequence[Tool], window: int) -> list[Tool]:
        all_builtins = [tool for tool in tools if tool.is_builtin and tool.server != SEARCH_TOOLS.server]
        external = [tool for tool in tools if not tool.is_builtin]
        if not are_many(tools):
            builtins = self._select_builtins(all_builtins, window, MOST_OFFERED)
            if self.is_constrained:
                return self._list_needed(external) + builtins
            return external + builtins + _search_tools_for(_left_out_of(all_builtins, builtins), tools)

        if self._best_names is None:
            self._best_names = await self._search_for_messages(external)
        by_name = {alias_for(tool.server, tool.name): tool for tool in external}
        wanted = dict.fromkeys([*self._recent_names, *self._best_names, *self._names_from_earlier_runs()])
        chosen = _take_what_fits((by_name[name] for name in wanted if name in by_name), window, self._size_of)
        overrun = max(sum(map(self._size_of, chosen)) - window * WINDOW_SHARE, 0)  # by one large tool
        builtins = self._select_builtins(all_builtins, window, MOST_BUILTINS, overrun)
        held_back = [] if self.is_constrained else _left_out_of(all_builtins, builtins)
        search_tools = _search_tools_for(external + held_back, tools)
        if self.is_constrained:
            # The order is fixed, so that the same set makes the same prompt.
            return builtins + search_tools + sorted(chosen, key=lambda tool: (tool.server, tool.name))
        essential = set(wanted).difference(self._best_names[ESSENTIAL_MATCHES:FOR_THE_MESSAGE])
        essential.update(self._recent_names)
        room = Room(window * WINDOW_SHARE, MOST_CHOSEN, MOST_OFFERED - len(builtins) - 2, self._size_of)
        return [*builtins, *search_tools, *self.offer.renew(chosen, essential, by_name, room)]

    def _select_builtins(self, builtins: list[Tool], window: int, most: int, overrun: float = 0) -> list[Tool]:
        room = min(window * BUILTIN_SHARE - overrun, window * WITH_MESSAGES_SHARE - self._tokens_in_messages)
        if self.is_constrained:
            builtins = self._list_needed(builtins)
        elif len(builtins) > most or sum(map(self._size_of, builtins)) > room:
            builtins = self._fill_room(builtins, room, most)
        # Those with cues may come and go. They stand last, so that a provider can reuse the rest of the prompt.
        return sorted(builtins, key=lambda tool: bool(tool.cues))

    @cached_property
    def _tokens_in_messages(self) -> int:
        return sum(count_tokens(record.messages[0].text) for record in self.thread[-2:])

    def _list_needed(self, tools: list[Tool]) -> list[Tool]:
        """Lists the tools that need no cue, and those that the chat has used, found or given a cue for."""
        known = {*self._recent_names, *self._names_from_earlier_runs()}
        return [tool for tool in tools if alias_for(tool.server, tool.name) in known or self._is_cued(tool)]

    def _fill_room(self, builtins: list[Tool], room: float, most: int) -> list[Tool]:
        """Returns the tools that the chat needs, and as many others as fit, beginning with those for tables."""
        taken = self._list_needed(builtins)
        room -= sum(map(self._size_of, taken))
        for tool in sorted(_left_out_of(builtins, taken), key=lambda tool: tool.server != DATA):
            if len(taken) < most and self._size_of(tool) <= room:
                taken.append(tool)
                room -= self._size_of(tool)
        return _left_out_of(builtins, _left_out_of(builtins, taken))  # in their first order

    def _size_of(self, tool: Tool) -> int:
        return tokens_in_function(as_brief_function(tool) if self.is_constrained else as_function(tool))

    def _is_cued(self, tool: Tool) -> bool:
        """Tells whether the last two messages or any attachment's name match the tool's cues. Empty cues match."""
        messages = [record.messages[0].text for record in self.thread[-2:]]
        attachments = [str(use.attached) for use in self.uses if use.attached is not None]
        return bool(re.search(tool.cues, "\n".join(messages + attachments), re.IGNORECASE | re.ASCII))

    async def _search_for_messages(self, tools: Sequence[Tool]) -> list[str]:
        """Names the tools that best fit the user's message, and the message before if no tool was called for that.

        A message may only answer the assistant's question about the one before, which then says what is wanted.
        """
        queries = [(record, FOR_THE_MESSAGE) for record in self.thread[-1:]]
        queries += [(record, FOR_THE_ONE_BEFORE) for record in self.thread[-2:-1] if not record.tool_steps]
        found: list[Tool] = []
        for record, count in queries:
            author = Author(record.run.user_id, record.run.thread_id)
            ranked = await self.search.best(tools, record.messages[0].text, PATIENCE_SECONDS, author)
            found += ranked[:count]
        return [alias_for(tool.server, tool.name) for tool in found]

    def _names_from_earlier_runs(self) -> list[str]:
        """Names the tools that stay on offer: all that were used, and for one more run those that a search found."""
        names = []
        for use in reversed(self.uses):
            is_attached_upload = is_upload(use.server) and use.attached is not None
            if not is_attached_upload:
                names.append(alias_for(use.server, use.tool))
        if len(self.thread) > 1:
            for step in self.thread[-2].tool_steps:
                names += _names_in(step)
        return names


def result_readers_in(tools: Sequence[Tool]) -> list[Tool]:
    return [tool for tool in tools if _is_same(tool, READ_RESULT)]


def _left_out_of(tools: Sequence[Tool], taken: Sequence[Tool]) -> list[Tool]:
    ids = set(map(id, taken))  # comparing two tools would compare all their fields
    return [tool for tool in tools if id(tool) not in ids]


def _is_same(tool: Tool, other: Tool) -> bool:
    return tool.is_builtin and (tool.server, tool.name) == (other.server, other.name)


def _is_attached_upload(step: StepRow, record: RunRecord) -> bool:
    return is_upload(step.server) and step.message_id == record.messages[0].id


def _names_in(step: Step | StepRow) -> list[str]:
    if (step.server, step.tool) == (SEARCH_TOOLS.server, SEARCH_TOOLS.name):
        return names_found_by(step.result)
    return [alias_for(step.server, step.tool)]


def _take_what_fits(tools: Iterable[Tool], window: int, size_of: Callable[[Tool], int]) -> list[Tool]:
    chosen: list[Tool] = []
    room = window * WINDOW_SHARE
    for tool in tools:
        size = size_of(tool)
        max_size = room if chosen else window * FIRST_SHARE
        if len(chosen) < MOST_CHOSEN and size <= max_size:
            chosen.append(tool)
            room -= size
    return chosen


def _search_tools_for(findable: Sequence[Tool], tools: Sequence[Tool]) -> list[Tool]:
    """Returns the search tool, if the user has it and there is something to find."""
    if not findable:
        return []
    return [_add_server_names(tool, findable) for tool in tools if _is_same(tool, SEARCH_TOOLS)]


def _add_server_names(search_tool: Tool, tools: Sequence[Tool]) -> Tool:
    """Returns the search tool with a description that says how many tools there are, and on which servers."""
    servers = [name for name, _count in Counter(tool.server for tool in tools).most_common(40)]
    description = f"{search_tool.description} There are {len(tools)}, in: {', '.join(servers)}"
    return replace(search_tool, description=description)
