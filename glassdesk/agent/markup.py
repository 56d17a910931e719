"""Handles markup that a model's server has failed to parse, and has left in the text."""

import re
from dataclasses import dataclass

from glassdesk.core.i18n import _

_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
_CALL = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<\|tool_call|<｜tool▁call")


@dataclass
class ThinkingSplitter:
    """A splitter separates the thinking that a reply begins with from its text. A tag may span several chunks."""

    _held: str = ""
    _closing: str | None = None
    _is_text: bool = False

    def add(self, piece: str) -> tuple[str, str]:
        """Returns the thought and the text that can be passed on."""
        if self._is_text:
            return "", piece
        self._held += piece
        if self._closing:
            return self._read_thought(self._closing)
        return self._read_opening()

    def flush(self) -> tuple[str, str]:
        """Returns the thought and the text that are still held back."""
        held = self._held
        self._held = ""
        if self._closing:
            return held, ""
        return "", held.strip()

    def _read_opening(self) -> tuple[str, str]:
        start = self._held.lstrip()
        for opening, closing in _TAGS.items():
            if start.startswith(opening):
                self._held = start.removeprefix(opening)
                self._closing = closing
                return self._read_thought(closing)
        may_become_tag = any(opening.startswith(start) for opening in _TAGS)
        if may_become_tag:
            return "", ""
        self._is_text = True
        self._held = ""
        return "", start

    def _read_thought(self, closing: str) -> tuple[str, str]:
        thought, closed, rest = self._held.partition(closing)
        if not closed:
            # The last few characters are held back, since they may begin the closing tag.
            safe = max(0, len(thought) - len(closing) + 1)
            self._held = thought[safe:]
            return thought[:safe], ""
        self._held = rest
        self._closing = None
        more, text = self._read_opening()
        return thought + more, text


def advice_for(text: str) -> str | None:
    """Returns advice on the server's settings if the text holds markup that the server should have parsed.

    Text is never run as a call, however much it looks like one.
    """
    if _CALL.search(text):
        return _(
            "The model wrote a tool call as text, so nothing was run. An admin can switch on its server's parser "
            "(vLLM: --enable-auto-tool-choice --tool-call-parser; llama.cpp: --jinja), or say under Admin, Model "
            "that it has no tool calling."
        )
    if "</think>" in text and "<think>" not in text:
        return _(
            "The model's thinking is mixed into its answer. An admin can switch on its server's parser "
            "(vLLM: --reasoning-parser; llama.cpp: --reasoning-format)."
        )
    return None
