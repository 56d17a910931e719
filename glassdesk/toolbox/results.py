"""Turns whatever a server returned into one string that is never empty, with its files and links beside it."""

import base64
import json
import mimetypes
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from urllib.parse import unquote

from glassdesk.core import exact_numbers, long_json
from glassdesk.core.cleaning import as_storable
from glassdesk.core.i18n import _
from glassdesk.core.record_lists import find_plain_fields, holds_list
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import BadReply, File, Link, Result
from glassdesk.core.validation import problems_of

MAX_TEXT_LENGTH = 100_000
WHOLE_TEXT_FILE = "result.txt"  # the file that holds a longer one
MAX_FILES = 50
MAX_LINKS = 50
MAX_FILE_BYTES = 45_000_000
# So many of the fields around a list in structured content are looked for in the text.
MAX_WRAPPER_FIELDS = 50

_JSON_OBJECT = re.compile(r'\{\s*"')

# It takes a server's secrets out of a text.
Scrub = Callable[[str], str]


def of_tool(reply: dict[str, Any], output_schema: dict[str, Any] | None, scrub: Scrub) -> Result:
    """Converts the reply to `tools/call`. Raises `BadReply` if that does not fit the tool's output schema."""
    is_error = reply.get("isError") is True
    structured = reply.get("structuredContent")
    builder = _ResultBuilder(scrub)
    builder.add_content(reply.get("content"))
    if structured is not None:
        builder.add_structured_content(structured)
    result = builder.build(is_error)
    if output_schema and not is_error:
        problems = _("it has no structured result") if structured is None else problems_of(structured, output_schema)
        if problems:
            names = {"problems": scrub(problems), "text": result.text[:2000]}
            raise BadReply(_("it does not fit the tool's output schema: %(problems)s. It said: %(text)s", **names))
    return result


def of_resource(reply: dict[str, Any], scrub: Scrub) -> Result:
    """Converts the reply to `resources/read`."""
    builder = _ResultBuilder(scrub)
    builder.add_content([{"resource": content} for content in _as_list(reply.get("contents"))])
    return builder.build()


def of_prompt(reply: dict[str, Any], scrub: Scrub) -> Result:
    """Converts the reply to `prompts/get`."""
    builder = _ResultBuilder(scrub)
    for message in _as_list(reply.get("messages")):
        if not isinstance(message, dict):
            continue
        if message.get("role") == "assistant":
            builder.texts.append("[An assistant's reply:]")
        builder.add_content(message.get("content"))
    return builder.build()


def of_text(text: str, scrub: Scrub, is_error: bool = False) -> Result:
    return _ResultBuilder(scrub, [text]).build(is_error)


def whole_text_of(outcome: Outcome) -> str:
    """Returns an outcome's whole result, also where it was cut."""
    ends_with_whole_text = bool(outcome.files) and outcome.files[-1].name == WHOLE_TEXT_FILE
    was_cut = len(outcome.result) > MAX_TEXT_LENGTH  # A server's own file may have that name too.
    if ends_with_whole_text and was_cut:
        return outcome.files[-1].content.decode(errors="replace")
    return outcome.result


@dataclass
class _ResultBuilder:
    scrub: Scrub
    texts: list[str] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    has_text: bool = False  # from the server, unlike our own notes about its files
    encoded_files: list[str] = field(default_factory=list)

    def add_content(self, blocks: Any) -> None:
        for block in _as_list(blocks):
            match block:
                case str(text) | {"text": str(text)} | {"resource": {"text": str(text)}}:
                    self.texts.append(text)
                    self.has_text |= bool(text.strip())
                    if isinstance(block, dict) and "resource" in block:
                        self._add_if_table(block["resource"])
                case {"type": "image" | "audio" as kind, "data": str(data)}:
                    self._add_file(kind, block.get("mimeType"), data)
                case {"resource": {"blob": str(data)} as resource}:
                    self._add_file(str(resource.get("uri", "")), resource.get("mimeType"), data)
                case {"type": "resource_link", "uri": str(uri)}:
                    self._add_link(str(block.get("name") or uri), uri)
                case _:
                    self.texts.append(long_json.dumps(block))

    def add_structured_content(self, structured: Any) -> None:
        """Adds the data as JSON, unless the text blocks hold it already."""
        if self.has_text and _has_same_data(self.texts, structured):
            if not _lacks_wrapper_field("\n".join(self.texts), structured):
                return
            added = _find_added_fields(self.texts, structured)
            if added:  # The result stays one JSON object, with the text's own digits.
                opening = self.texts[0].rstrip().removesuffix("}")
                self.texts[0] = f"{opening}, {self._as_text(added).removeprefix('{')}"
                return
        if self.has_text:
            self.texts.append(self._as_text(structured))
        else:
            self.texts.insert(0, self._as_text(structured))

    def build(self, is_error: bool = False) -> Result:
        text = as_storable("\n".join(map(self.scrub, self.texts)))
        if len(text) > MAX_TEXT_LENGTH:
            self.files.append(File(WHOLE_TEXT_FILE, "text/plain", text.encode()))
            cut = _("[Cut: the whole has %(n)d characters, and is in the file result.txt.]", n=len(text))
            text = f"{text[:MAX_TEXT_LENGTH]}\n{cut}"
        if not text.strip():
            text = _("The tool returned nothing.")
        return Result(text, is_error, self.files, self.links[:MAX_LINKS])

    def _as_text(self, structured: Any) -> str:
        text = exact_numbers.dumps(structured)
        for encoded in self.encoded_files:  # in base64, a file's secrets would pass the masking
            text = text.replace(f'"{encoded}"', '"…"')
        return text

    def _add_link(self, name: str, uri: str) -> None:
        link = Link(as_storable(self.scrub(name))[:200], as_storable(self.scrub(uri)))
        self.links.append(link)
        self.texts.append(f"{link.name}: {link.uri}")

    def _add_if_table(self, resource: Any) -> None:
        """Adds a CSV or TSV resource as a file too, so that it can be downloaded and queried."""
        match resource:
            case {"mimeType": "text/csv" | "text/tab-separated-values" as kind, "text": str(text)}:
                encoded = base64.b64encode(as_storable(text).encode()).decode()
                self._add_file(str(resource.get("uri", "")), kind, encoded)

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
        total_bytes = len(content) + sum(len(file.content) for file in self.files)
        if len(self.files) >= MAX_FILES or total_bytes > MAX_FILE_BYTES:
            self.texts.append(_("[The file %(name)s was left out: there are too many, or too large.]", name=name))
            return
        if kind.startswith("text/") or kind == "application/json":
            content = self.scrub(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        self.files.append(File(name, kind, content))
        self.texts.append(_("[The file %(name)s (%(kind)s) was given to the user.]", name=name, kind=kind))


def _has_same_data(texts: list[str], structured: Any) -> bool:
    """Says whether the texts hold the data too, as MCP asks, rather than a summary. The first values decide."""
    text = "\n".join(texts)
    return all(word in text for word in islice(_words_in(structured), 100))


def _lacks_wrapper_field(text: str, structured: Any) -> bool:
    """Says whether the text lacks a plain field that stands beside the data's list, such as a cursor."""
    if not isinstance(structured, dict) or not holds_list(structured):
        return False
    fields = islice(find_plain_fields(structured), MAX_WRAPPER_FIELDS)
    if not _JSON_OBJECT.search(text):  # Prose gives a value without its field's name.
        return not all(word in text for _path, value in fields for word in _words_in(value))
    return not all(_has_json_field(text, path[-1], value) for path, value in fields if value is not None)


def _has_json_field(text: str, name: str, value: Any) -> bool:
    """Looks for the field's name. A count or a flag must match too, since each record may have a field of that name."""
    names = "|".join(re.escape(json.dumps(name, ensure_ascii=escapes)) for escapes in (True, False))
    ending = rf"{json.dumps(value)}\b" if isinstance(value, int) else ""
    return re.search(rf"(?:{names})\s*:\s*{ending}", text) is not None


def _find_added_fields(texts: list[str], structured: dict[str, Any]) -> dict[str, Any]:
    """Returns the data's further fields, if the one text is the same JSON object without them."""
    with suppress(ValueError, RecursionError):
        (text,) = texts
        shown = long_json.loads(text)
        if shown and isinstance(shown, dict) and shown.items() <= structured.items():
            return {name: value for name, value in structured.items() if name not in shown}
    return {}


def _words_in(value: Any) -> Iterator[str]:
    """Yields the first three words of each string and number in the data."""
    if isinstance(value, dict):
        for inner in value.values():
            yield from _words_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _words_in(inner)
    elif type(value) in (str, int, float):
        yield from re.findall(r"[A-Za-z0-9]+", str(value).removesuffix(".0")[:200])[:3]


def _file_name(uri: str, media_type: str) -> str:
    path = re.split(r"[?#]", uri)[0]
    last_segment = unquote(path.rstrip("/").rpartition("/")[2])
    name = re.sub(r"[^\w .()-]+", "_", last_segment).strip(". ")[-100:] or "file"
    if "." in name:
        return name
    return name + (mimetypes.guess_extension(media_type) or "")


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, list):
        return value
    return [value]
