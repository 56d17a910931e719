"""Reads a document with the readers of uploads, and cuts it into passages."""

from pathlib import Path
from typing import Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.knowledge.jobs.cutting import cut_into_passages
from glassdesk.features.knowledge.terms import hash_terms
from glassdesk.features.uploads.jobs.reading import read_pages


def run(name: str, ocr_seconds: float) -> dict[str, Any]:
    """Reads the file `document`. Each passage is its page, its text, and the hashes of its terms in hexadecimal."""
    contents = read_pages(Path("document"), name, ocr_seconds)
    title = Path(name).stem  # A passage seldom repeats the subject that its document is named for.
    passages = [
        (number, text, hash_terms(f"{title}\n{text}").tobytes().hex())
        for number, page in enumerate(contents.pages, 1)
        for text in cut_into_passages(page)
    ]
    if not passages:
        raise Invalid(" ".join([_("It has no text."), *contents.notes]))
    return {"pages": len(contents.pages), "notes": contents.notes, "passages": passages}
