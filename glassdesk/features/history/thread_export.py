"""A thread as one file: HTML that needs nothing else, Markdown, or JSON."""

import asyncio
import base64
import html
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

from markdown_it import MarkdownIt

from glassdesk.core.assets import ASSETS
from glassdesk.core.cleaning import as_file_name
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.steps import Step
from glassdesk.core.tools import File
from glassdesk.core.users import User
from glassdesk.features.history.transcript import TranscriptItem, scenes_before_edit, scenes_of
from glassdesk.features.reports.service import Exports
from glassdesk.runtime.report import report_of
from glassdesk.runtime.runtime import Runtime
from glassdesk.store import files, records, threads
from glassdesk.store.records import RunRecord
from glassdesk.text.markdown import as_written
from glassdesk.web.rendering import fragment
from glassdesk.web.views.outputs import PICTURES

Format = Literal["html", "markdown", "json"]

# Past these, a file is only named.
MAX_EMBEDDED_BYTES, MAX_EMBEDDED = 50_000_000, 50

_AS_OTHERS_READ_IT = MarkdownIt("commonmark")


async def export(runtime: Runtime, user: User, thread_id: str, format: Format) -> File:
    title = (await runtime.db.run(threads.owned, user.id, thread_id)).title
    thread, name = await runtime.db.run(records.of_thread, user.id, thread_id), as_file_name(title)
    before_edits = await runtime.db.run(records.changes_before_edits, user.id, thread_id)
    if format == "json":
        text = await asyncio.to_thread(_as_json, thread_id, title, thread, before_edits)
        return File(f"{name}.json", "application/json", text.encode())
    scenes = await asyncio.to_thread(_scenes, thread, before_edits)
    if format == "markdown":
        text = await asyncio.to_thread("\n\n".join, _as_markdown(title, scenes))
        return File(f"{name}.md", "text/markdown", f"{text}\n".encode())
    styles = "".join((ASSETS / "public" / each).read_text("utf-8") for each in ("theme.css", "scenes.css"))
    values = {"title": title, "began": thread[0].run.created_at, "addresses": await _embedded(runtime, user, scenes)}
    text = await asyncio.to_thread(fragment, "exported.html", scenes=scenes, styles=styles, **values)
    return File(f"{name}.html", "text/html", text.encode())


def _scenes(thread: Sequence[RunRecord], before_edits: dict[str, list[Step]]) -> list[TranscriptItem]:
    scenes = []
    for record in thread:
        if changes := before_edits.get(record.run.id):
            scenes += scenes_before_edit(changes)
        scenes += scenes_of(record)
    return scenes


def _as_json(thread_id: str, title: str, thread: Sequence[RunRecord], before_edits: dict[str, list[Step]]) -> str:
    runs = [
        {
            "created_at": record.run.created_at.isoformat(),
            "messages": [{"role": each.role, "text": each.text} for each in record.messages if each.text],
            **report_of(record).model_dump(mode="json"),
            "changes_before_edit": [step.model_dump(mode="json") for step in before_edits.get(record.run.id, [])],
        }
        for record in thread
    ]
    return json.dumps({"id": thread_id, "title": title, "runs": runs}, ensure_ascii=False, indent=2)


async def _embedded(runtime: Runtime, user: User, scenes: Sequence[TranscriptItem]) -> dict[str, str]:
    """By each file's id, its content as an address. A chart becomes a picture."""
    wanted = [each for scene in scenes if scene.step for kind, each in scene.outputs() if kind in ("file", "picture")]
    addresses, room = {}, MAX_EMBEDDED_BYTES
    for each in wanted[:MAX_EMBEDDED]:
        if each.size <= room:
            with suppress(GlassdeskError):
                file = await runtime.service(Exports).of(user, await runtime.db.run(files.owned, user.id, each.id))
                kind = file.media_type if file.media_type in PICTURES else "application/octet-stream"
                addresses[each.id] = f"data:{kind};base64,{base64.b64encode(file.content).decode()}"
                room -= len(file.content)
    return addresses


def _as_markdown(title: str, scenes: Sequence[TranscriptItem]) -> Iterator[str]:
    yield f"# {_escaped(title)}"
    for scene in scenes:
        yield from _blocks(scene)


def _blocks(scene: TranscriptItem) -> Iterator[str]:
    if step := scene.step:
        yield f"<details>\n<summary>{html.escape(' '.join(scene.text.split()))}</summary>"
        yield from [_fenced(json.dumps(step.arguments, ensure_ascii=False, indent=2), "json")] * bool(step.arguments)
        yield from [_fenced(step.result)] if step.result else []
        yield from (block for each in scene.inside for block in _blocks(each))
        yield "</details>"
    elif scene.kind == "assistant":
        markdown = as_written(scene.text)
        yield markdown if _is_harmless(markdown) else _fenced(scene.text)
    elif scene.kind == "user":
        yield "---"
        yield "\n".join(f"> {_escaped(line)}  " for line in scene.text.splitlines())
    else:
        yield f"*{' · '.join(_escaped(line.strip()) for line in scene.text.strip().splitlines())}*"


def _is_harmless(markdown: str) -> bool:
    """It has no HTML and no picture, and leaves no fence open that would swallow what follows."""
    blocks = _AS_OTHERS_READ_IT.parse(f"{markdown}\n\n---")
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    return blocks[-1].type == "hr" and not kinds & {"html_block", "html_inline", "image"}


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}{language}\n{text}\n{fence}"


def _escaped(line: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|~&$]|^[-+=]", r"\\\g<0>", line)
