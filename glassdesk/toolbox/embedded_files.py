"""Finds the files that stand as base64 in a result's text, so that a model need not read them."""

import base64
import re
import string
from collections.abc import Iterator
from itertools import islice

from glassdesk.core.steps import Step
from glassdesk.core.tools import File, short_id

MAX_FILES = 50
# Base64 that begins like a known kind of file counts from this length.
MIN_LENGTH = 200
# Any other must be longer than a cursor or a token, which a model has to be able to pass on.
MIN_UNKNOWN_LENGTH = 4000
# Base64 of a long file uses nearly all of its 64 signs, unlike a long word or a hexadecimal number.
MIN_DISTINCT_SIGNS = 50
MIN_LINE_LENGTH = 60

# Base64 may be broken into lines, and JSON may escape its slashes and its line breaks.
_LINE = rf"(?:[\w+/-]|\\/){{{MIN_LINE_LENGTH},}}+"
_BREAK = r"(?:\\r\\n|\\n|\r?\n)"
_BASE64 = re.compile(
    rf"(?<![\w+/-]){_LINE}(?:{_BREAK}{_LINE})*+(?:{_BREAK}(?:[\w+/-]|\\/)++(?=[=\"]|\\[rn]\"))?={{0,2}}", re.ASCII
)
# This turns each sign that a line of base64 may have into an x.
_AS_X = bytes.maketrans((string.ascii_letters + string.digits + "_+/-\\").encode(), b"x" * 67)
_SIGNATURES = {
    b"%PDF-": ("pdf", "application/pdf"),
    b"\x89PNG\r\n": ("png", "image/png"),
    b"\xff\xd8\xff": ("jpg", "image/jpeg"),
    b"GIF8": ("gif", "image/gif"),
    b"PK\x03\x04": ("zip", "application/zip"),
}
_OFFICE_TYPE = "application/vnd.openxmlformats-officedocument."
_IN_ZIP = {
    b"xl/workbook.xml": ("xlsx", _OFFICE_TYPE + "spreadsheetml.sheet"),
    b"word/document.xml": ("docx", _OFFICE_TYPE + "wordprocessingml.document"),
}


def extract_files(text: str, step_id: str) -> list[File]:
    """Returns the text's files, named by their step and their order, as in `1a2b3c4d5-1.pdf`."""
    return [
        File(f"{short_id(step_id)}-{number}.{extension}", media_type, content)
        for number, (_span, content, (extension, media_type)) in enumerate(islice(_find(text), MAX_FILES), 1)
    ]


def name_files_in(step: Step) -> str:
    """Returns the step's result with each file's name in the place of its base64."""
    text = step.result or ""
    names = [file.name for file in step.files if file.name.startswith(f"{short_id(step.id)}-")]
    pieces = []
    position = 0
    for name, ((start, end), _content, _kind) in zip(names, _find(text), strict=False):
        pieces += [text[position:start], f"[base64 of the file {name}, which was given to the user]"]
        position = end
    return "".join([*pieces, text[position:]])


def _find(text: str) -> Iterator[tuple[tuple[int, int], bytes, tuple[str, str]]]:
    """Yields each file's place in the text, its content, and its extension and media type."""
    if b"x" * MIN_LINE_LENGTH not in text.encode(errors="replace").translate(_AS_X):  # The pattern is far slower.
        return
    for found in _BASE64.finditer(text):
        if found.end() - found.start() < MIN_LENGTH:
            continue
        encoded = re.sub(_BREAK, "", found[0]).replace("\\/", "/").rstrip("=")
        if len(encoded) % 4 == 1:  # It was cut within a byte.
            encoded = encoded[:-1]
        content = base64.b64decode(encoded + "==", altchars=b"-_")
        kind = _kind_of(content, found[0])
        if kind:
            yield found.span(), content, kind


def _kind_of(content: bytes, written: str) -> tuple[str, str] | None:
    for signature, kind in _SIGNATURES.items():
        if not content.startswith(signature):
            continue
        if kind[0] == "zip":
            return next((office for part, office in _IN_ZIP.items() if part in content), kind)
        return kind
    if len(written) < MIN_UNKNOWN_LENGTH:
        return None
    if _is_text(content):
        return "txt", "text/plain"
    is_one_line = not re.search(_BREAK, written)  # Several lines of no known kind may be a list of ids.
    if is_one_line and len(set(written)) >= MIN_DISTINCT_SIGNS:
        return "bin", "application/octet-stream"
    return None


def _is_text(content: bytes) -> bool:
    beginning = content[:2000].decode("utf-8-sig", errors="replace")[:-1]  # The last character may be split.
    return "\ufffd" not in beginning and "".join(beginning.split()).isprintable()
