"""Which of a user's tools the model is offered: all of a few, and of many, those that the thread needs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from glassdesk.agent.aliases import alias
from glassdesk.agent.desk_tools import READ_RESULT, SEARCH_TOOLS, unfolded_by
from glassdesk.agent.prompt import as_function
from glassdesk.agent.window import tokens_in_function
from glassdesk.core.steps import Step
from glassdesk.core.tools import UPLOADS, Tool
from glassdesk.inference.embeddings import PATIENCE_SECONDS
from glassdesk.store.records import RunRecord, Use
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.search import ToolSearch

ALL_UP_TO = 30
FOR_THE_MESSAGE, FOR_THE_ONE_BEFORE = 8, 3
# Past 128 tools, OpenAI refuses a request.
MOST_CHOSEN, MOST_OFFERED = 50, 128
# Of the window: what they may fill, and what the most wanted one may alone.
WINDOW_SHARE, FIRST_SHARE = 0.35, 0.6
# If the built-in ones would fill more, each waits for its cue.
OUR_SHARE = 0.15


def are_many(tools: Sequence[Tool]) -> bool:
    """By those that servers list. Ours, and the stand-ins for resources and signing in, come on top."""
    return sum(bool(tool.definition) for tool in tools) > ALL_UP_TO or len(tools) > MOST_OFFERED


@dataclass
class ToolSelector:
    """Serves one run. It keeps names only, so a tool that is withdrawn meanwhile is not offered again."""

    search: ToolSearch
    thread: Sequence[RunRecord]  # its latest runs
    uses: Sequence[Use]  # of the whole thread, the latest last
    needs_cues: bool = False  # a small model reads slowly, and chooses worse with each tool
    _lately: list[str] = field(default_factory=list)  # used or unfolded in this run, the latest first
    _best: list[str] | None = None

    def __post_init__(self) -> None:
        for record in self.thread[-1:]:
            for step in record.tool_steps:
                if not _is_upload(step, record):
                    self.note(step)

    def note(self, step: Step | StepRow) -> None:
        self._lately[:0] = _names_in(step)

    async def among(self, tools: Sequence[Tool], window: int) -> list[Tool]:
        ours = [tool for tool in tools if tool.is_builtin and tool.server != SEARCH_TOOLS.server]
        if self.needs_cues or are_many(tools) or sum(map(_size, ours)) > window * OUR_SHARE:
            known = {*self._lately, *self._from_earlier_runs()}
            ours = [tool for tool in ours if alias(tool.server, tool.name) in known or self._is_cued(tool)]
        ours.sort(key=lambda tool: bool(tool.cues))  # last, so that the rest of a prompt is reused
        theirs = [tool for tool in tools if not tool.is_builtin]
        if not are_many(tools):
            return theirs + ours
        if self._best is None:
            self._best = await self._best_of(theirs)
        by_name = {alias(tool.server, tool.name): tool for tool in theirs}
        names = dict.fromkeys([*self._lately, *self._best, *self._from_earlier_runs()])
        chosen = _as_many_as_fit((by_name[name] for name in names if name in by_name), window)
        finders = [_naming_servers(tool, theirs) for tool in tools if is_same(tool, SEARCH_TOOLS)]
        # In a fixed order, so that the same set makes the same prompt.
        return ours + finders + sorted(chosen, key=lambda tool: (tool.server, tool.name))

    def _is_cued(self, tool: Tool) -> bool:
        """By the last two messages, or the name of any attachment. A tool with no cues always is."""
        names = [str(use.attached) for use in self.uses if use.attached is not None]
        said = "\n".join([*(record.messages[0].text for record in self.thread[-2:]), *names])
        return bool(re.search(tool.cues, said, re.IGNORECASE | re.ASCII))

    async def _best_of(self, tools: Sequence[Tool]) -> list[str]:
        """A message may only answer the assistant's question on the one before, which then says what is wanted."""
        asked = [(record, FOR_THE_MESSAGE) for record in self.thread[-1:]]
        asked += [(record, FOR_THE_ONE_BEFORE) for record in self.thread[-2:-1] if not record.tool_steps]
        found: list[Tool] = []
        for record, count in asked:
            found += (await self.search.best(tools, record.messages[0].text, PATIENCE_SECONDS))[:count]
        return [alias(tool.server, tool.name) for tool in found]

    def _from_earlier_runs(self) -> list[str]:
        """What was used stays. What was only unfolded stays for one more run."""
        used = [alias(use.server, use.tool) for use in self.uses if use.server != UPLOADS or use.attached is None]
        unfolded = [name for record in self.thread[-2:-1] for step in record.tool_steps for name in _names_in(step)]
        return [*reversed(used), *unfolded]


def readers_among(tools: Sequence[Tool]) -> list[Tool]:
    return [tool for tool in tools if is_same(tool, READ_RESULT)]


def is_same(tool: Tool, other: Tool) -> bool:
    return tool.is_builtin and (tool.server, tool.name) == (other.server, other.name)


def _is_upload(step: StepRow, record: RunRecord) -> bool:
    return step.server == UPLOADS and step.message_id == record.messages[0].id


def _size(tool: Tool) -> int:
    return tokens_in_function(as_function(tool))


def _names_in(step: Step | StepRow) -> list[str]:
    is_search = (step.server, step.tool) == (SEARCH_TOOLS.server, SEARCH_TOOLS.name)
    return unfolded_by(step.result) if is_search else [alias(step.server, step.tool)]


def _as_many_as_fit(tools: Iterable[Tool], window: int) -> list[Tool]:
    chosen, room = list[Tool](), window * WINDOW_SHARE
    for tool in tools:
        size = _size(tool)
        if len(chosen) < MOST_CHOSEN and size <= (room if chosen else window * FIRST_SHARE):
            chosen.append(tool)
            room -= size
    return chosen


def _naming_servers(finder: Tool, tools: Sequence[Tool]) -> Tool:
    servers = [name for name, _count in Counter(tool.server for tool in tools).most_common(40)]
    return replace(finder, description=f"{finder.description} There are {len(tools)}, in: {', '.join(servers)}")
