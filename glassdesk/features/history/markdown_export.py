"""Writes a thread as Markdown, in which nothing that a model or a tool wrote can act as HTML."""

import html
import json
import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt

from glassdesk.features.history.transcript import TranscriptItem
from glassdesk.text.markdown import escape_literal_signs

# It reads Markdown as the programs do in which an export is opened.
_COMMONMARK = MarkdownIt("commonmark")


def as_markdown(title: str, items: Sequence[TranscriptItem]) -> str:
    blocks = [f"# {_escape(title)}"]
    for item in items:
        blocks += _blocks_of(item)
    return "\n\n".join(blocks) + "\n"


def _blocks_of(item: TranscriptItem) -> Iterator[str]:
    step = item.step
    if step:
        yield f"<details>\n<summary>{html.escape(' '.join(item.text.split()))}</summary>"
        if step.arguments:
            yield _fence(json.dumps(step.arguments, ensure_ascii=False, indent=2), "json")
        if step.result:
            yield _fence(step.result)
        for inner in item.inside:
            yield from _blocks_of(inner)
        yield "</details>"
    elif item.kind == "assistant":
        markdown = escape_literal_signs(item.text)
        yield markdown if _is_harmless(markdown) else _fence(item.text)
    elif item.kind == "user":
        yield "---"
        yield "\n".join(f"> {_escape(line)}  " for line in item.text.splitlines())
    else:
        joined = " · ".join(_escape(line.strip()) for line in item.text.strip().splitlines())
        yield f"*{joined}*"


def _is_harmless(markdown: str) -> bool:
    """Tells whether the text has no HTML, no picture, and no open fence that would swallow what follows."""
    blocks = _COMMONMARK.parse(f"{markdown}\n\n---")
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    return blocks[-1].type == "hr" and not kinds & {"html_block", "html_inline", "image"}


def _fence(text: str, language: str = "text") -> str:
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _escape(line: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|~&$]|^[-+=]", r"\\\g<0>", line)
