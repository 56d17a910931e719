"""Streams entries of the audit log as a CSV file that a spreadsheet can open safely."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from glassdesk.web.csv_text import BYTE_ORDER_MARK, write_csv_lines
from glassdesk.web.shapes import download_headers_for


def stream_csv(
    file_name: str, shape: type[BaseModel], read_before: Callable[[int | None], Awaitable[Sequence[Any]]]
) -> StreamingResponse:
    """Streams one batch after another. `read_before` gives the batch of entries that come before an id."""

    async def generate() -> AsyncIterator[str]:
        yield BYTE_ORDER_MARK + write_csv_lines([shape.model_fields])
        before = None
        while rows := await read_before(before):
            yield write_csv_lines(shape.model_validate(row).model_dump(mode="json").values() for row in rows)
            before = rows[-1].id

    return StreamingResponse(generate(), media_type="text/csv", headers=download_headers_for(file_name))
