"""Defines a notice's message, and writes it out so that no part of it becomes markup, a mention or a link.

Names and values come from users, models and servers. Glassdesk's own words need no markup, so all are treated alike.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from glassdesk.web.views.card_values import make_visible

# Mail and webhooks take "plain" text. A "chat" finds markup even in plain text, and "markdown" needs it for a link.
Style = Literal["plain", "chat", "markdown"]

MAX_LINE_LENGTH = 600

# Each service escapes in its own way, and Slack has no escape for some signs. A full-width twin is inert in all.
_FULL_WIDTH = str.maketrans("<>[]{}*~`\\@&#|", "＜＞［］｛｝＊～｀＼＠＆＃｜")
_UNDERSCORE_AT_EDGE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_DOT_IN_HOST = re.compile(r"(?<=\w)\.(?=[^\W\d_]{2})")
_DOT_AFTER_WWW = re.compile(r"(?<=\bwww)\.", re.IGNORECASE)
_DOT_LEADER = "\u2024"


@dataclass(frozen=True)
class Message:
    subject: str
    lines: Sequence[str]
    link: str

    def write_subject(self, style: Style) -> str:
        return _make_inert(self.subject, style)

    def write_body(self, style: Style) -> str:
        lines = [_make_inert(line, style) for line in self.lines]
        if style == "markdown":
            return "\n\n".join([*lines, f"[{self.link}]({self.link})"])
        return "\n".join([*lines, "", self.link])


def _make_inert(text: str, style: Style) -> str:
    line = make_visible(" ".join(text.split()))
    if len(line) > MAX_LINE_LENGTH:
        line = line[:MAX_LINE_LENGTH] + "…"
    line = _DOT_AFTER_WWW.sub(_DOT_LEADER, line.replace("://", "：//"))
    if style == "plain":
        return line
    line = _UNDERSCORE_AT_EDGE.sub("＿", line.translate(_FULL_WIDTH))
    return _DOT_IN_HOST.sub(_DOT_LEADER, line)
