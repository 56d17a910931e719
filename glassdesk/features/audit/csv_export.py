"""Streams entries of the audit log as a CSV file that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from typing import Any

from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from glassdesk.web.views.wording import as_plain_text

# Without it, Excel does not read a file as UTF-8.
_BYTE_ORDER_MARK = "\ufeff"
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
# A spreadsheet would turn such text into another number or a date: 00123, 1E5, 1-2, or an id of over 15 digits.
_CONVERTED = re.compile(r"0[0-9]+|[0-9]{16,}|[0-9.]+[eE][-+]?[0-9]+|[0-9]+(?:[-/:][0-9]+)+")


def stream_csv(
    file_name: str, shape: type[BaseModel], read_before: Callable[[int | None], Awaitable[Sequence[Any]]]
) -> StreamingResponse:
    """Streams one batch after another. `read_before` gives the batch of entries that come before an id."""

    async def generate() -> AsyncIterator[str]:
        yield _BYTE_ORDER_MARK + _as_csv([shape.model_fields])
        before = None
        while rows := await read_before(before):
            yield _as_csv(shape.model_validate(row).model_dump(mode="json").values() for row in rows)
            before = rows[-1].id

    headers = {"Content-Disposition": f'attachment; filename="{file_name}"', "Cache-Control": "no-store"}
    return StreamingResponse(generate(), media_type="text/csv", headers=headers)


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_as_cell, row) for row in rows)
    return text.getvalue()


def _as_cell(value: object) -> str:
    """Returns a cell's text. A leading apostrophe keeps a spreadsheet from running it as a formula or converting it."""
    if value is None:
        return ""
    text = as_plain_text(value)
    may_be_formula = text[:1].isspace() or text.startswith(_FORMULA_SIGNS)
    if may_be_formula or _CONVERTED.fullmatch(text):
        return f"'{text}"
    return text
