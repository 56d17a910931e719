"""Works out what an uploaded file holds: tables, pages of text, or a picture."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import MAX_UNPACKED_BYTES, Contents, Doubt, Spelling, kind_of
from glassdesk.features.uploads.jobs import pages
from glassdesk.features.uploads.jobs.formats import decoding, delimited
from glassdesk.features.uploads.jobs.tables.grid import Grid

# A model that sees is sent no more than this, which the providers would scale down to anyway.
PICTURE_PIXELS = 1568


def run(name: str, spelling: dict[str, Any]) -> dict[str, Any]:
    """Reads the file `upload`. Leaves its tables as Parquet, or its picture, in `out/0`, `out/1` and so on."""
    path, kind = Path("upload"), kind_of(name)
    if kind in ("workbook", "delimited", "word") and zipfile.is_zipfile(path):
        _check_unpacked_size(path)
        kind = "word" if kind == "word" else "workbook"
    elif kind in ("workbook", "delimited", "word") and _begins(path, b"PK\x03\x04"):
        raise _damaged()  # a ZIP file's index is at its end
    elif kind == "workbook" and not _begins(path, b"\xd0\xcf\x11\xe0"):
        kind = "delimited"  # as many programs export ".xls"
    return _read(path, kind, Spelling(**spelling)).model_dump()


def _begins(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def _damaged() -> Invalid:
    return Invalid(_("It is damaged: open it, and save it again."))


def _read(path: Path, kind: str, spelling: Spelling) -> Contents:
    match kind:
        case "workbook":
            from glassdesk.features.uploads.jobs.formats.workbooks import grids_of

            return _as_tables(grids_of(path), spelling)
        case "pdf":
            return pages.of_pdf(path)
        case "word":
            return pages.of_word(path)
        case "picture":
            return _as_picture(path)
    text, doubt = decoding.decoded(path.read_bytes())
    found = [delimited.of_delimited(text)] if kind == "delimited" else delimited.of_json(text) if kind == "json" else []
    contents = _as_tables(found, spelling) if found else pages.of_text(text)
    if doubt:
        contents.notes.append(doubt)
        for table in contents.tables:
            words = [name for name, type in zip(table.columns, table.types, strict=True) if type == "text"]
            table.doubts += [Doubt(text=doubt, column=name) for name in words]
    return contents


def _as_tables(found: Iterable[Grid], spelling: Spelling) -> Contents:
    from glassdesk.features.uploads.jobs.tables.builder import tables_of

    tables = tables_of(found, spelling)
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


def _as_picture(path: Path) -> Contents:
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
