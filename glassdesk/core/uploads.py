"""What can be uploaded, and what is understood of it."""

import re
import unicodedata
from collections.abc import Container
from itertools import count
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _

MAX_UPLOAD_BYTES, MAX_UNPACKED_BYTES = 50 * 2**20, 500_000_000

_KINDS = {
    "delimited": "csv tsv tab",
    "workbook": "xlsx xlsm xls ods",
    "json": "json jsonl ndjson",
    "pdf": "pdf",
    "word": "docx",
    "picture": "png jpg jpeg gif webp",
    "text": "txt text md markdown log xml html htm yaml yml eml ics rst sql py",
}


class Spelling(BaseModel, frozen=True):
    """How to read what could be read in two ways."""

    decimal_mark: Literal[".", ","] | None = None
    day_first: bool | None = None


class Doubt(BaseModel):
    """Says why an answer from a table could be wrong."""

    text: str
    column: str = ""  # empty if it bears on every query


class Table(BaseModel):
    name: str
    columns: list[str]
    types: list[str]
    rows: int
    example: list[str | None] = []  # its first row
    notes: list[str] = []
    doubts: list[Doubt] = []  # those of the notes that go with each query's result


class Contents(BaseModel):
    tables: list[Table] = []
    pages: list[str] = []
    notes: list[str] = []


def kind_of(name: str) -> str:
    """By its extension, since browsers label a CSV as anything."""
    extension = PurePosixPath(name).suffix.lower().removeprefix(".") or "txt"
    if kind := next((kind for kind, extensions in _KINDS.items() if extension in extensions.split()), None):
        return kind
    raise Invalid(_("This kind of file cannot be read: save it as CSV, XLSX, JSON, PDF, DOCX, text, PNG or JPEG."))


def as_identifier(words: str) -> str:
    """Such as unit_price for "Unit Price ". SQL takes letters of any script without quotes."""
    plain = unicodedata.normalize("NFKC", words).lower()
    name = "_".join("".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in plain).split())[:60]
    return re.sub(r"^(?=\d)", "_", name)


def unused(name: str, taken: Container[str], numbered: str) -> str:
    return next(each for n in count(1) if (each := numbered.format(name, n) if n > 1 else name) not in taken)
