"""Works out what an uploaded file holds: tables, pages of text, or a picture."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import MAX_UNPACKED_BYTES, Contents, Doubt, Spelling, kind_of
from glassdesk.features.uploads.jobs.documents import pages, pdf, word
from glassdesk.features.uploads.jobs.formats import decoding, delimited, json_tables
from glassdesk.features.uploads.jobs.tables.grid import Grid

# A picture is scaled down to this width and height, since the providers of models would do that anyway.
PICTURE_PIXELS = 1568

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"


def run(name: str, spelling: dict[str, Any]) -> dict[str, Any]:
    """Reads the file `upload`. Leaves its tables as Parquet, or its picture, in `out/0`, `out/1` and so on."""
    path = Path("upload")
    kind = _find_real_kind(path, kind_of(name))
    return _read(path, kind, Spelling(**spelling)).model_dump()


def read_pages(path: Path, name: str, seconds: float = 90) -> Contents:
    """Reads a document's pages, and makes no SQL tables."""
    kind = _find_real_kind(path, kind_of(name))
    if kind not in ("pdf", "word", "text"):
        raise Invalid(_("It has no text."))
    return _read(path, kind, Spelling())


def _find_real_kind(path: Path, named_kind: str) -> str:
    """Corrects the kind that the extension gives by what the file holds. It refuses a damaged or huge ZIP file."""
    if named_kind not in ("workbook", "delimited", "word"):
        return named_kind
    if zipfile.is_zipfile(path):
        _check_unpacked_size(path)
        return "word" if named_kind == "word" else "workbook"
    if _begins_with(path, _ZIP_SIGNATURE):
        raise _damaged()  # It was cut short, and has lost the index at its end.
    if named_kind == "workbook" and not _begins_with(path, _XLS_SIGNATURE):
        return "delimited"  # Many programs export such text as ".xls".
    return named_kind


def _begins_with(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def _damaged() -> Invalid:
    return Invalid(_("It is damaged: open it, and save it again."))


def _read(path: Path, kind: str, spelling: Spelling) -> Contents:
    match kind:
        case "workbook":
            from glassdesk.features.uploads.jobs.formats.workbooks import read_grids

            return _read_tables(read_grids(path), spelling)
        case "pdf":
            return pdf.read_pdf(path)
        case "word":
            return word.read_word(path)
        case "picture":
            return _read_picture(path)
    return _read_text_file(path, kind, spelling)


def _read_text_file(path: Path, kind: str, spelling: Spelling) -> Contents:
    text, encoding_doubt = decoding.decode(path.read_bytes())
    grids = []
    if kind == "delimited":
        grids = [delimited.read_grid(text)]
    elif kind == "json":
        grids = json_tables.read_grids(text)
    contents = _read_tables(grids, spelling) if grids else pages.read_text(text)
    if encoding_doubt:
        contents.notes.append(encoding_doubt)
        for table in contents.tables:
            text_columns = [name for name, type in zip(table.columns, table.types, strict=True) if type == "text"]
            table.doubts += [Doubt(text=encoding_doubt, column=name) for name in text_columns]
    return contents


def _read_tables(grids: Iterable[Grid], spelling: Spelling) -> Contents:
    from glassdesk.features.uploads.jobs.tables.builder import build_tables

    tables = build_tables(grids, spelling)
    if not tables:
        raise Invalid(_("It has no cells with anything in them."))
    return Contents(tables=tables)


def _check_unpacked_size(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    except zipfile.BadZipFile:
        raise _damaged() from None
    if size > MAX_UNPACKED_BYTES:
        raise TooLarge(_("It unpacks to more than %(n)d MB: split it.", n=MAX_UNPACKED_BYTES // 10**6))


def _read_picture(path: Path) -> Contents:
    from PIL import Image, ImageOps

    try:
        picture = ImageOps.exif_transpose(Image.open(path, formats=["PNG", "JPEG", "GIF", "WEBP"])).convert("RGBA")
    except Image.DecompressionBombError:
        raise TooLarge(_("The picture has too many pixels: scale it down.")) from None
    except (OSError, SyntaxError, ValueError):
        raise Invalid(_("It is not a whole PNG, JPEG, GIF or WebP picture.")) from None
    picture.thumbnail((PICTURE_PIXELS, PICTURE_PIXELS))
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    on_white.convert("RGB").save("out/0", "JPEG", quality=88)
    return Contents()
