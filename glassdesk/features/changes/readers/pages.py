"""These pages list how a server's writes are read back and undone, and correct that for one write."""

from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Response

from glassdesk.features.changes.readers import form_state, forms
from glassdesk.features.changes.readers.admin import ReaderAdmin, WriteOverview
from glassdesk.features.changes.readers.finder import find_reader
from glassdesk.features.changes.readers.slots import slots_of
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute, go_to, read_form
from glassdesk.web.shapes import Offset
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/server", route_class=PageRoute)

PAGE_SIZE = 50


@router.get("/readers")
async def list_readers(page: AdminPage, readers: Service[ReaderAdmin], server: str, offset: Offset = 0) -> Response:
    writes = await readers.list_tools(server, "write")
    return page.show(
        "readers.html",
        server=server,
        writes=await readers.list_writes(server, PAGE_SIZE, offset),
        next_offset=offset + PAGE_SIZE if len(writes) > offset + PAGE_SIZE else None,
        has_unknown_effects=any(tool.is_effect_unknown for tool in writes),
        label_path=forms.label_path,
    )


@router.get("/reader")
async def show_reader(
    page: AdminPage, readers: Service[ReaderAdmin], server: str, tool: str, read: str = "", inverse: str = ""
) -> Response:
    """Shows a write's reader. `read` and `inverse` name other tools to draw the forms for."""
    overview = await readers.get(server, tool)
    return page.show(
        "reader.html",
        overview=overview,
        write=overview.pairing.write,
        label_path=forms.label_path,
        is_choosing_read=bool(read),
        **await _draw_reader_form(readers, overview, read),
        **await _draw_inverse_form(readers, overview, inverse),
    )


@router.post("/reader", dependencies=[unchanged(form_state.read_reader)])
async def save_reader(
    page: AdminPage,
    readers: Service[ReaderAdmin],
    server: str,
    tool: str,
    do: Annotated[Literal["save", "off", "reset"], Form()] = "save",
) -> Response:
    reader = forms.parse_reader(await read_form(page)) if do == "save" else None
    await readers.correct(server, tool, {"reader": reader, "is_off": do == "off"})
    return _go_to_reader(server, tool)


@router.post("/inverse", dependencies=[unchanged(form_state.read_inverse)])
async def save_inverse(
    page: AdminPage,
    readers: Service[ReaderAdmin],
    server: str,
    tool: str,
    do: Annotated[Literal["save", "reset"], Form()] = "save",
) -> Response:
    inverse = forms.parse_inverse(await read_form(page)) if do == "save" else None
    await readers.correct(server, tool, {"inverse": inverse})
    return _go_to_reader(server, tool)


def _go_to_reader(server: str, tool: str) -> Response:
    return go_to(f"/admin/server/reader?{urlencode({'server': server, 'tool': tool})}")


async def _draw_reader_form(readers: ReaderAdmin, overview: WriteOverview, name: str) -> dict[str, Any]:
    write = overview.pairing.write
    reads = await readers.list_tools(write.server, "read")
    draft = overview.correction.reader or overview.pairing.reader
    if not name and draft:
        name = draft.tool
    read = next((tool for tool in reads if tool.name == name), None)
    if read and (draft is None or draft.tool != read.name):
        draft = find_reader(write, [read])
    return {
        "reads": reads,
        "read": read,
        "draft": draft,
        "sources": forms.list_sources(write, draft),
        "link_rows": forms.draw_links(read, draft) if read else [],
        "field_rows": forms.draw_fields(write, draft),
        "reader_state": form_state.of_reader(overview.correction),
    }


async def _draw_inverse_form(readers: ReaderAdmin, overview: WriteOverview, name: str) -> dict[str, Any]:
    write = overview.pairing.write
    writes = await readers.list_tools(write.server, "write")
    inverse = overview.correction.inverse
    if not name and inverse:
        name = inverse.tool
    tool = next((each for each in writes if each.name == name), None)
    return {
        "writes": writes,
        "inverse_tool": tool,
        "inverse_rows": forms.draw_inverse(write, tool, inverse) if tool else [],
        "write_arguments": [slot.path for slot in slots_of(write)],
        "inverse_state": form_state.of_inverse(overview.correction),
    }
