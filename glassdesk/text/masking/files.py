"""Masks the files that a call returns: its table, and those that are text."""

import codecs

from glassdesk.core import rows
from glassdesk.core.charts import CHART_TYPE
from glassdesk.text.masking.masker import IssueIds, Masker

_TEXT_TYPES = ("json", "xml", "yaml", "javascript", "csv", "toml", "sql", "x-sh")
# Servers give this type to any file that they do not know, and it may be text.
_UNKNOWN_TYPE = "application/octet-stream"


def can_be_masked(media_type: str) -> bool:
    """Tells whether such a file may be text. A chart is JSON too, but is drawn from what was masked before."""
    is_text = media_type.startswith("text/") or media_type.endswith(_TEXT_TYPES) or media_type == _UNKNOWN_TYPE
    return is_text and media_type != CHART_TYPE


def mask_content(content: bytes, media_type: str, masker: Masker, issue_ids: IssueIds | None) -> bytes:
    if media_type == rows.ROWS_TYPE:
        return rows.change_records(content, masker.mask_or_raise)
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if media_type == _UNKNOWN_TYPE and not is_utf16 and not _is_utf8_text(content):
        return content
    encoding, errors = ("utf-16", "replace") if is_utf16 else ("utf-8", "surrogateescape")
    text = content.decode(encoding, errors)
    masked = masker.mask_or_raise(text, issue_ids)
    if masked == text:
        return content
    return masked.encode(encoding, errors)


def _is_utf8_text(content: bytes) -> bool:
    try:
        return "\0" not in content.decode()
    except UnicodeDecodeError:
        return False
