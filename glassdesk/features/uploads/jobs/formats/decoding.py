"""Turns a file's bytes into text. Only Unicode says which encoding it is, so any other is named as a doubt."""

import re

import chardet

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _

# A short file fits many encodings, so only those that spreadsheets save in are tried.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030", "cp932", "cp949")


def decode(content: bytes) -> tuple[str, str]:
    """Returns the text, and a doubt about its encoding, which is empty if there is none."""
    encodings = [*_ENCODINGS, "big5"] if _may_be_big5(content) else _ENCODINGS
    found = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=encodings)
    encoding = found["encoding"] or "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        raise Invalid(_("It is not text in an encoding that is known here: save it as UTF-8.")) from None
    if text.isascii() or encoding.lower().startswith("utf"):
        return text, ""
    return text, _("It was read as %(name)s. If letters look wrong, save it as UTF-8.", name=encoding)


def _may_be_big5(content: bytes) -> bool:
    """Says whether it has two Big5 signs in a row with no Latin letter beside them.

    One sign proves nothing, since an umlaut and the letter after it look like one too.
    """
    sample = content[:200_000]
    if sample.isascii():
        return False
    return bool(re.search(rb"(?<![A-Za-z])(?:[\xa4-\xf9][\x40-\x7e\xa1-\xfe]){2}(?![A-Za-z])", sample))
