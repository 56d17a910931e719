"""Works out what an uploaded file holds: tables, pages of text, both of those, or a picture."""

import tempfile
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Contents, Doubt, Spelling
from glassdesk.features.uploads.jobs.documents import pages
from glassdesk.features.uploads.jobs.documents.document import Document
from glassdesk.features.uploads.jobs.formats import decoding, delimited, json_tables
from glassdesk.features.uploads.jobs.kinds import find_real_kind
from glassdesk.features.uploads.jobs.tables.grid import MAX_TABLES, Grid

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

# A picture is scaled down to this width and height, since the providers of models would do that anyway.
PICTURE_PIXELS = 1568
# No scan is begun after this time, so that the job ends within its own with what it has read.
SCAN_SECONDS = 90
# A picture that is read as a scan is at most as large as an A4 page at this resolution.
SCAN_DPI = 200
SCAN_PIXELS = 2340
# A mail may be attached to a mail so many times over.
MAX_MAIL_DEPTH = 5


def run(name: str, spelling: dict[str, Any]) -> dict[str, Any]:
    """Reads the file `upload`. Leaves its tables as Parquet, or its picture, in `out/0`, `out/1` and so on."""
    path = Path("upload")
    return _read(path, find_real_kind(path, name), Spelling(**spelling)).model_dump()


def read_pages(path: Path, name: str, seconds: float = SCAN_SECONDS) -> Contents:
    """Reads a document's pages, and makes no SQL tables. Scans that take longer than `seconds` are named in a note."""
    kind = find_real_kind(path, name)
    if kind == "picture":  # It is read as a scan is.
        scan = path.with_name("scan.pdf")
        _open_picture(path, SCAN_PIXELS).save(scan, resolution=SCAN_DPI, quality=95)
        path, kind = scan, "pdf"
    document = _read_document(path, kind, time.monotonic() + seconds)
    return Contents(pages=document.pages, notes=document.notes)


def _read(path: Path, kind: str, spelling: Spelling) -> Contents:
    match kind:
        case "workbook":
            from glassdesk.features.uploads.jobs.formats.workbooks import read_grids

            return _read_tables(read_grids(path), spelling)
        case "delimited" | "json":
            return _read_text_file(path, kind, spelling)
        case "picture":
            return _read_picture(path)
    return _with_tables(_read_document(path, kind, time.monotonic() + SCAN_SECONDS), spelling)


def _read_document(path: Path, kind: str, deadline: float, depth: int = 0) -> Document:
    """Reads a document. Each reader is imported only for its own kind, which saves every other file the time."""
    match kind:
        case "pdf":
            from glassdesk.features.uploads.jobs.documents.pdf.reader import read_pdf

            return read_pdf(path, deadline)
        case "word":
            from glassdesk.features.uploads.jobs.documents.word.reader import read_word

            return read_word(path)
        case "slides":
            from glassdesk.features.uploads.jobs.documents.slides import read_slides

            return read_slides(path)
        case "mail" | "outlook":
            from glassdesk.features.uploads.jobs.documents import mail, mail_pages

            opened = mail.open_eml(path) if kind == "mail" else mail.open_msg(path)
            return mail_pages.read_mail(opened, partial(_read_attachment, deadline=deadline, depth=depth + 1))
        case "html" | "text" | "json":
            return _read_text_document(path, kind)
    raise Invalid(_("It is a table or a picture, and has no pages of text."))


def _read_text_document(path: Path, kind: str) -> Document:
    if kind == "html":
        from glassdesk.features.uploads.jobs.documents import web_page

        text, encoding_doubt = web_page.decode(path.read_bytes())
        document = web_page.read_web_page(text)
    else:
        text, encoding_doubt = decoding.decode(path.read_bytes())
        document = pages.read_text(text)
        if delimited.is_tab_separated(text):
            try:
                document.grids = [delimited.read_grid(text, "\t")]
            except Invalid as error:
                document.notes.append(_("Its tables did not become SQL tables. %(why)s", why=error))
    _tell_of_encoding(document, encoding_doubt)
    return document


def _tell_of_encoding(document: Document, doubt: str) -> None:
    if doubt:
        document.notes.append(doubt)
        for grid in document.grids:
            grid.structure.notes.doubt(doubt)


def _read_attachment(name: str, content: bytes, deadline: float, depth: int) -> Document:
    if depth > MAX_MAIL_DEPTH:
        raise TooLarge(_("It lies within more than %(n)d mails: upload it by itself.", n=MAX_MAIL_DEPTH))
    with tempfile.TemporaryDirectory(dir=".") as folder:
        path = Path(folder, "attachment")
        path.write_bytes(content)
        kind = find_real_kind(path, name)
        if kind == "workbook":
            from glassdesk.features.uploads.jobs.formats.workbooks import read_grids

            return Document(grids=[_read_ahead(grid) for grid in read_grids(path)])
        if kind == "delimited":
            text, encoding_doubt = decoding.decode(content)
            document = Document(grids=[_read_ahead(delimited.read_grid(text))])
            _tell_of_encoding(document, encoding_doubt)
            return document
        return _read_document(path, kind, deadline, depth)


def _read_ahead(grid: Grid) -> Grid:
    """Reads all rows now, while the attachment's file is there, and a fault in it can be put down to it."""
    grid.rows = iter(list(grid.rows))
    return grid


def _with_tables(document: Document, spelling: Spelling) -> Contents:
    """Makes SQL tables of a document's grids. If that fails, the document is still read, and a note says why."""
    contents = Contents(pages=document.pages, notes=document.notes)
    if len(document.grids) > MAX_TABLES:
        contents.notes.append(_("Only its first %(n)d tables became SQL tables.", n=MAX_TABLES))
    if document.grids:
        try:
            contents.tables = _read_tables(document.grids[:MAX_TABLES], spelling).tables
        except (Invalid, TooLarge) as error:
            contents.notes.append(_("Its tables did not become SQL tables. %(why)s", why=error))
    return contents


def _read_text_file(path: Path, kind: str, spelling: Spelling) -> Contents:
    text, encoding_doubt = decoding.decode(path.read_bytes())
    grids = [delimited.read_grid(text)] if kind == "delimited" else json_tables.read_grids(text)
    contents = _read_tables(grids, spelling) if grids else _with_tables(pages.read_text(text), spelling)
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


def _read_picture(path: Path) -> Contents:
    _open_picture(path, PICTURE_PIXELS).save("out/0", "JPEG", quality=88)
    return Contents()


def _open_picture(path: Path, pixels: int) -> "Picture":
    """Returns the picture upright, on white, and scaled down to this width and height."""
    from PIL import Image, ImageOps

    try:
        picture = ImageOps.exif_transpose(Image.open(path, formats=["PNG", "JPEG", "GIF", "WEBP"])).convert("RGBA")
    except Image.DecompressionBombError:
        raise TooLarge(_("The picture has too many pixels: scale it down.")) from None
    except (OSError, SyntaxError, ValueError):
        raise Invalid(_("It is not a whole PNG, JPEG, GIF or WebP picture.")) from None
    picture.thumbnail((pixels, pixels))
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return on_white.convert("RGB")
