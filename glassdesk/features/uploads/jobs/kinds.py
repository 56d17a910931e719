"""Tells what kind of file an upload really is, since programs and people give files the wrong extension."""

import re
import zipfile
from pathlib import Path

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import MAX_UNPACKED_BYTES, kind_of

_ZIP_SIGNATURE = b"PK\x03\x04"
# Office wrote such files before 2007. It still does for a mail, and for a file with a password.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_PART = "EncryptedPackage".encode("utf-16-le")
_WEB_TABLE = re.compile(rb"(?is)(?:\xef\xbb\xbf)?\s*<(?!\?xml).*?<tr\b")


def find_real_kind(path: Path, name: str) -> str:
    """Corrects the kind that the extension gives by what the file holds. It refuses a damaged or huge ZIP file."""
    named_kind = kind_of(name)
    with path.open("rb") as file:
        head = file.read(50_000)
    if named_kind == "mail":
        return "outlook" if head.startswith(_OLE_SIGNATURE) else "mail"
    if named_kind not in ("workbook", "delimited", "word", "slides"):
        return named_kind
    is_document = named_kind in ("word", "slides")
    if zipfile.is_zipfile(path):
        _check_unpacked_size(path)
        return named_kind if is_document else "workbook"
    if head.startswith(_ZIP_SIGNATURE):
        raise _damaged()  # It was cut short, and has lost the index at its end.
    if head.startswith(_OLE_SIGNATURE):
        if is_document:
            raise _explain_old_container(path)
        return named_kind
    if is_document:
        return named_kind
    # Many programs export a web page or plain text as ".xls".
    return "html" if _WEB_TABLE.match(head) else "delimited"


def _explain_old_container(path: Path) -> Invalid:
    if _ENCRYPTED_PART in path.read_bytes():
        return Invalid(_("It is protected by a password: save a copy without one."))
    return Invalid(_("It is in the format of Office 2003: open it, and save it as DOCX or PPTX."))


def _damaged() -> Invalid:
    return Invalid(_("It is damaged: open it, and save it again."))


def _check_unpacked_size(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    except zipfile.BadZipFile:
        raise _damaged() from None
    if size > MAX_UNPACKED_BYTES:
        raise TooLarge(_("It unpacks to more than %(n)d MB: split it.", n=MAX_UNPACKED_BYTES // 10**6))
