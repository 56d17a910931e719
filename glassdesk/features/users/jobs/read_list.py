"""Reads a list of users from a CSV file or a workbook. Every cell stays text, so the name 007 keeps its zeros."""

import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.formats import decoding, delimited
from glassdesk.features.uploads.jobs.kinds import find_real_kind
from glassdesk.features.uploads.jobs.tables.grid import NUMBER, Grid, Row
from glassdesk.features.users.importing.shapes import MAX_USERS, Entry, UserList

# The header may have so many rows above it.
TITLE_ROWS = 30

# Headings are compared by their letters alone. If a file has two for one field, the earlier one here is taken.
_NAME_OF_ACCOUNT = ("username", "login", "loginname", "userprincipalname", "用户名", "ユーザー名", "ユーザ名")
_NAME_OF_ACCOUNT_OR_PERSON = ("user", "name", "用户", "名称", "姓名", "ユーザー", "名前", "氏名")
_HEADINGS = {
    "name": (*_NAME_OF_ACCOUNT, *_NAME_OF_ACCOUNT_OR_PERSON),
    "email": (
        "email",
        "emailaddress",
        "mail",
        "mailaddress",
        "邮箱",
        "电子邮件",
        "邮件地址",
        "メール",
        "メールアドレス",
    ),
    "role": ("role", "角色", "ロール", "役割"),
    "groups": ("groups", "group", "组", "群组", "用户组", "グループ"),
}


def run(name: str) -> dict[str, Any]:
    """Reads the file `upload`. Of a workbook, it takes the first sheet that has a header for users."""
    notes: list[str] = []
    for grid in _read_grids(Path("upload"), name, notes):
        rows = ((line, [cell.removeprefix(NUMBER).strip() for cell in cells]) for line, cells in grid.rows)
        filled = ((line, cells) for line, cells in rows if any(cells))
        header = next((cells for _line, cells in islice(filled, TITLE_ROWS) if _is_header(cells)), None)
        if header is None:
            continue
        if grid.name:
            notes.append(_("Only the sheet %(name)s was read.", name=grid.name))
        records = _read_records(filled, header)
        places = _find_columns(header)
        _prefer_addresses_to_full_names(places, header, records, notes)
        unused = [heading for place, heading in enumerate(header) if heading and place not in places.values()]
        if unused:
            notes.append(_("These columns were not used: %(names)s.", names=", ".join(unused)[:500]))
        entries = [_as_entry(record, places, header) for record in records]
        return UserList(entries=entries, notes=notes).model_dump()
    raise Invalid(
        _("It has no column headed name or email: put a line such as name,email,role,groups above the users.")
    )


def _read_grids(path: Path, name: str, notes: list[str]) -> Iterator[Grid]:
    kind = find_real_kind(path, name)
    if kind == "workbook":
        from glassdesk.features.uploads.jobs.formats.workbooks import read_grids

        yield from read_grids(path)
    elif kind in ("delimited", "text"):
        text, encoding_doubt = decoding.decode(path.read_bytes())
        if encoding_doubt:
            notes.append(encoding_doubt)
        yield delimited.read_grid(text)
    else:
        raise Invalid(_("It is not a table: save it as CSV or XLSX."))


def _letters_of(heading: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", heading).casefold()))


def _find_columns(header: list[str]) -> dict[str, int]:
    """Returns the place of each field that the header has."""
    headings = [_letters_of(cell) for cell in header]
    places = {}
    for field, known in _HEADINGS.items():
        found = [headings.index(heading) for heading in known if heading in headings]
        if found:
            places[field] = found[0]
    return places


def _is_header(cells: list[str]) -> bool:
    places = _find_columns(cells)
    holds_an_address = any("@" in cell for cell in cells)
    return ("name" in places or "email" in places) and not holds_an_address


def _read_records(rows: Iterator[Row], header: list[str]) -> list[Row]:
    records = list(islice(((line, cells) for line, cells in rows if cells != header), MAX_USERS + 1))
    if len(records) > MAX_USERS:
        raise TooLarge(_("It has more than %(n)s users: split it.", n=f"{MAX_USERS:,}"))
    if not records:
        raise Invalid(_("It has no users below its header."))
    return records


def _prefer_addresses_to_full_names(
    places: dict[str, int], header: list[str], records: list[Row], notes: list[str]
) -> None:
    """Leaves out a column of names such as "Ana Silva", with which nobody could sign in."""
    if "name" not in places or "email" not in places:
        return
    heading = header[places["name"]]
    full_names = sum(" " in _cell_at(cells, places["name"]) for _line, cells in records)
    if _letters_of(heading) in _NAME_OF_ACCOUNT_OR_PERSON and full_names > len(records) / 2:
        del places["name"]
        notes.append(_("Most names under %(heading)s have spaces, so users sign in by their address.", heading=heading))


def _as_entry(record: Row, places: dict[str, int], header: list[str]) -> Entry:
    line, cells = record
    fields = {field: _cell_at(cells, place) for field, place in places.items()}
    if "name" not in places:
        fields["name"] = fields["email"]
    last_heading = max(place for place, heading in enumerate(header) if heading)
    return Entry(line=line, has_extra_cells=any(cells[last_heading + 1 :]), **fields)


def _cell_at(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""
