"""Defines what can be uploaded, and what is understood of an upload."""

import re
import unicodedata
from collections.abc import Container
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from glassdesk.core.cleaning import as_storable
from glassdesk.core.corrections import Correction, Habit, Preview
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _

MAX_UPLOAD_BYTES = 50 * 2**20
MAX_UNPACKED_BYTES = 500_000_000

_EXTENSIONS_BY_KIND = {
    "delimited": "csv tsv tab",
    "workbook": "xlsx xlsm xls ods",
    "json": "json jsonl ndjson",
    "pdf": "pdf",
    "word": "docx",
    "slides": "pptx",
    "html": "html htm xhtml",
    "mail": "eml msg",
    "picture": "png jpg jpeg gif webp",
    "text": "txt text md markdown log xml yaml yml ics rst sql py",
}


class Spelling(BaseModel, frozen=True):
    """A spelling says how to read what could be read in two ways: numbers, dates, and the tables on a sheet."""

    decimal_mark: Literal[".", ","] | None = None
    day_first: bool | None = None
    corrections: SkipJsonSchema[list[Correction]] = []  # of this very file
    habits: SkipJsonSchema[list[Habit]] = []  # from the user's earlier files


class Doubt(BaseModel):
    """A doubt says why an answer from a table could be wrong."""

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
    # Only a table that has just been read has this. It is stored apart, since each query loads all tables.
    preview: SkipJsonSchema[Preview | None] = Field(None, exclude_if=lambda preview: preview is None)


class Contents(BaseModel):
    tables: list[Table] = []
    pages: list[str] = []
    notes: list[str] = []


def kind_of(name: str) -> str:
    """Tells a file's kind by its extension, since browsers label a CSV as anything."""
    extension = PurePosixPath(name).suffix.lower().removeprefix(".") or "txt"
    for kind, extensions in _EXTENSIONS_BY_KIND.items():
        if extension in extensions.split():
            return kind
    raise Invalid(_("This kind of file cannot be read: save it as CSV, XLSX, PDF, DOCX, PPTX, text, PNG or JPEG."))


def check_kind_and_size(name: str, size: int) -> None:
    kind_of(name)  # This raises if files of that kind cannot be read.
    if size > MAX_UPLOAD_BYTES:
        raise TooLarge(_("It is larger than 50 MB: split it."))
    if not size:
        raise Invalid(_("It is empty."))


def clean_uploaded_name(name: str) -> str:
    """Drops the folders and any unprintable signs. A long name keeps its end, which has the extension."""
    path = unicodedata.normalize("NFC", as_storable(name))
    base_name = re.split(r"[/\\]", path)[-1]
    printable = "".join(sign for sign in base_name if sign.isprintable())
    return printable.strip()[-150:] or "file"


def as_identifier(words: str) -> str:
    """Turns words into a name for SQL, such as unit_price for "Unit Price ".

    SQL takes the letters of any script without quotes, so those stay.
    """
    plain = unicodedata.normalize("NFKC", words).lower()
    spaced = "".join(character if _is_part_of_word(character) else " " for character in plain)
    name = "_".join(spaced.split())[:60]
    return re.sub(r"^(?=\d)", "_", name)


def _is_part_of_word(character: str) -> bool:
    """Says whether Unicode counts the character as a letter, a mark or a number."""
    return unicodedata.category(character)[0] in "LMN"


def find_unused_name(name: str, taken: Container[str], numbered: str = "{}_{}") -> str:
    """Returns the name if it is free. Otherwise it fills the format `numbered` with the name and 2, 3 and so on."""
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = numbered.format(name, number)
    return candidate
