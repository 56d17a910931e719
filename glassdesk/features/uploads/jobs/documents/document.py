"""Defines what each reader of documents gives back, and the marks that they all put in its text."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from glassdesk.core.errors import GlassdeskError, Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables.grid import Grid

_RAISED = str.maketrans("0123456789()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾")


@dataclass
class Document:
    pages: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)


def as_raised(text: str) -> str:
    """Spells raised digits as such, so that a footnote mark never joins the figure before it."""
    return text.translate(_RAISED)


def as_struck_out(text: str) -> str:
    if not text.strip():
        return text
    return _("[struck out: %(text)s]", text=text)


def as_comment(text: str, author: str) -> str:
    if not author:
        return _("[Comment: %(text)s]", text=text)
    return _("[Comment by %(author)s: %(text)s]", author=author, text=text)


def too_deep() -> TooLarge:
    return TooLarge(_("Its parts are nested too deeply: save it as a PDF."))


@contextmanager
def refusing_damage(message: str) -> Iterator[None]:
    """Refuses a file with this message if its reader fails. No reader states what a damaged file makes it raise."""
    try:
        yield
    except (GlassdeskError, MemoryError, ImportError):
        raise
    except RecursionError:
        raise too_deep() from None
    except Exception as error:
        raise Invalid(message) from error
