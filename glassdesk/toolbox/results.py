"""Turns whatever a server returned into one string that is never empty, with its files and links beside it."""

import base64
import mimetypes
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from urllib.parse import unquote

from glassdesk.core import long_json
from glassdesk.core.cleaning import storable
from glassdesk.core.i18n import _
from glassdesk.core.tools import BadReply, File, Link, Result
from glassdesk.core.validation import problems_of

MAX_TEXT_LENGTH = 100_000
WHOLE_TEXT = "result.txt"  # the file that holds a longer one
MAX_FILES = MAX_LINKS = 50
MAX_FILE_BYTES = 45_000_000

Scrub = Callable[[str], str]


def of_tool(reply: dict[str, Any], output_schema: dict[str, Any] | None, scrub: Scrub) -> Result:
    is_error, structured = reply.get("isError") is True, reply.get("structuredContent")
    parts = _Parts(scrub).add(reply.get("content"))
    if structured is not None and not (parts.has_words and _tells(parts.texts, structured)):
        text = long_json.dumps(structured)
        for encoded in parts.encoded_files:  # in base64, a file's secrets would pass the masking
            text = text.replace(f'"{encoded}"', '"…"')
        parts.texts.insert(len(parts.texts) if parts.has_words else 0, text)
    result = parts.result(is_error)
    if output_schema and not is_error:
        problems = _("it has no structured result") if structured is None else problems_of(structured, output_schema)
        if problems:
            names = {"problems": scrub(problems), "text": result.text[:2000]}
            raise BadReply(_("it does not fit the tool's output schema: %(problems)s. It said: %(text)s", **names))
    return result


def of_resource(reply: dict[str, Any], scrub: Scrub) -> Result:
    return _Parts(scrub).add([{"resource": content} for content in _as_list(reply.get("contents"))]).result()


def of_prompt(reply: dict[str, Any], scrub: Scrub) -> Result:
    parts = _Parts(scrub)
    for message in _as_list(reply.get("messages")):
        if isinstance(message, dict):
            parts.texts += ["[An assistant's reply:]"] if message.get("role") == "assistant" else []
            parts.add(message.get("content"))
    return parts.result()


def of_text(text: str, scrub: Scrub, is_error: bool = False) -> Result:
    return _Parts(scrub, [text]).result(is_error)


@dataclass
class _Parts:
    scrub: Scrub
    texts: list[str] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    has_words: bool = False
    encoded_files: list[str] = field(default_factory=list)

    def add(self, blocks: Any) -> "_Parts":
        for block in _as_list(blocks):
            match block:
                case str(text) | {"text": str(text)} | {"resource": {"text": str(text)}}:
                    self.texts.append(text)
                    self.has_words |= bool(text.strip())
                    self._add_if_table(block["resource"] if isinstance(block, dict) and "resource" in block else {})
                case {"type": "image" | "audio" as kind, "data": str(data)}:
                    self._add_file(kind, block.get("mimeType"), data)
                case {"resource": {"blob": str(data)} as resource}:
                    self._add_file(str(resource.get("uri", "")), resource.get("mimeType"), data)
                case {"type": "resource_link", "uri": str(uri)}:
                    link = Link(storable(self.scrub(str(block.get("name") or uri)))[:200], storable(self.scrub(uri)))
                    self.links.append(link)
                    self.texts.append(f"{link.name}: {link.uri}")
                case _:
                    self.texts.append(long_json.dumps(block))
        return self

    def result(self, is_error: bool = False) -> Result:
        text = storable("\n".join(map(self.scrub, self.texts)))
        if len(text) > MAX_TEXT_LENGTH:
            self.files.append(File(WHOLE_TEXT, "text/plain", text.encode()))
            cut = _("[Cut: the whole has %(n)d characters, and is in the file result.txt.]", n=len(text))
            text = f"{text[:MAX_TEXT_LENGTH]}\n{cut}"
        text = text if text.strip() else _("The tool returned nothing.")
        return Result(text, is_error, self.files, self.links[:MAX_LINKS])

    def _add_if_table(self, resource: Any) -> None:
        """As a file it can be downloaded and queried."""
        match resource:
            case {"mimeType": "text/csv" | "text/tab-separated-values" as kind, "text": str(text)}:
                self._add_file(str(resource.get("uri", "")), kind, base64.b64encode(storable(text).encode()).decode())

    def _add_file(self, uri: str, media_type: object, data: str) -> None:
        known = re.match(r"[\w.+-]{1,60}/[\w.+-]{1,100}", str(media_type).lower(), re.ASCII)
        kind = known[0] if known else "application/octet-stream"
        name = _file_name(self.scrub(uri), kind)
        if data and len(self.encoded_files) < MAX_FILES:
            self.encoded_files.append(data)
        try:
            content = base64.b64decode(data + "==", altchars=b"-_")
        except ValueError:
            self.texts.append(_("[The file %(name)s came damaged.]", name=name))
            return
        if len(self.files) >= MAX_FILES or len(content) + sum(len(f.content) for f in self.files) > MAX_FILE_BYTES:
            self.texts.append(_("[The file %(name)s was left out: there are too many, or too large.]", name=name))
            return
        if kind.startswith("text/") or kind == "application/json":
            content = self.scrub(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        self.files.append(File(name, kind, content))
        self.texts.append(_("[The file %(name)s (%(kind)s) was given to the user.]", name=name, kind=kind))


def _tells(texts: list[str], structured: Any) -> bool:
    """Whether the text has the data too, as MCP asks, or only a summary. The first values decide."""

    def values(value: Any) -> Iterator[str]:
        if isinstance(value, dict | list):
            for inner in value.values() if isinstance(value, dict) else value:
                yield from values(inner)
        elif type(value) in (str, int, float):
            yield from re.findall(r"[A-Za-z0-9]+", str(value).removesuffix(".0")[:200])[:3]

    text = "\n".join(texts)
    return all(word in text for word in islice(values(structured), 100))


def _file_name(uri: str, media_type: str) -> str:
    last = unquote(re.split(r"[?#]", uri)[0].rstrip("/").rpartition("/")[2])
    name = re.sub(r"[^\w .()-]+", "_", last).strip(". ")[-100:] or "file"
    return name if "." in name else name + (mimetypes.guess_extension(media_type) or "")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
