"""Turns a reader or an inverse into the rows of its form, and a form that was sent back into one.

A row's fields are named after its argument, such as `from:sku` and `text:sku`.
"""

from dataclasses import dataclass

from glassdesk.core.controls import validate_as
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool, label
from glassdesk.features.changes.readers.definitions import Inverse, Reader
from glassdesk.features.changes.readers.names import squash
from glassdesk.features.changes.readers.slots import slots_of

# These choices stand beside the write's arguments, in the list of what can fill an argument of the read.
FIXED = ":fixed"
FIELDS = ":fields"
PAGE = ":page"


@dataclass(frozen=True)
class FormRow:
    argument: str
    is_required: bool = False
    choice: str = ""
    text: str = ""


def label_path(*paths: str) -> str:
    """Names arguments for people: `records[].unit_cost` reads "Records › Unit cost"."""
    return ", ".join(" › ".join(map(label, path.replace("[]", "").split("."))) for path in paths)


def list_sources(write: Tool, reader: Reader | None) -> list[str]:
    """Lists the write's arguments that can tell its record, with the id that an open object may hold."""
    paths = []
    for slot in slots_of(write):
        if slot.can_identify:
            paths.append(slot.path)
        if slot.is_open:
            paths.append(f"{slot.path}.id")
    if reader:
        paths += [*reader.keys, *(link.source for link in reader.links if link.source)]
    return list(dict.fromkeys(paths))


def draw_links(read: Tool, reader: Reader | None) -> list[FormRow]:
    chosen = {}
    if reader:
        chosen = {link.argument: (link.source or FIXED, link.text) for link in reader.links}
        chosen |= {reader.fields_argument: (FIELDS, ""), reader.page_argument: (PAGE, "")}
    return _draw_rows(read, chosen)


def draw_fields(write: Tool, reader: Reader | None) -> list[FormRow]:
    """Returns a row for each value of the write. One that has no field has the choice "none"."""
    named = reader.fields if reader else {}
    used = {*reader.keys, *(link.source for link in reader.links)} if reader else set()
    paths = [slot.path for slot in slots_of(write) if not slot.is_open and slot.path not in used]
    return [
        FormRow(path, choice="none" if named.get(path) == "" else "", text=named.get(path, ""))
        for path in dict.fromkeys([*paths, *named])
    ]


def draw_inverse(write: Tool, tool: Tool, inverse: Inverse | None) -> list[FormRow]:
    """Returns the rows of an inverse. A new one is offered the write's arguments that have the same names."""
    if inverse and inverse.tool == tool.name:
        return _draw_rows(tool, {each.argument: (each.source, each.value) for each in inverse.arguments})
    given = {squash(slot.path): slot.path for slot in slots_of(write)}
    same = [slot.path for slot in slots_of(tool) if slot.is_required and squash(slot.path) in given]
    return _draw_rows(tool, {path: ("argument", given[squash(path)]) for path in same})


def parse_reader(form: dict[str, str]) -> Reader:
    keys = list(dict.fromkeys(_find_rows(form, "key").values()))
    if not keys:
        raise Invalid(_("Choose the argument that tells which record is meant."))
    links = []
    reader: dict[str, object] = {"tool": form.get("read"), "keys": keys, "reply": form.get("reply", "record")}
    for argument, choice in _find_rows(form, "from").items():
        if choice == FIELDS:
            reader["fields_argument"] = argument
        elif choice == PAGE:
            reader["page_argument"] = argument
        else:
            source = "" if choice == FIXED else choice
            links.append({"argument": argument, "source": source, "text": form.get(f"text:{argument}", "")})
    fields = _find_rows(form, "field") | dict.fromkeys(_find_rows(form, "none"), "")
    if "other_argument" in form:
        fields[form["other_argument"]] = form.get("other_field", "")
    return validate_as(Reader, reader | {"links": links, "fields": fields})


def parse_inverse(form: dict[str, str]) -> Inverse:
    arguments = []
    for argument, source in _find_rows(form, "from").items():
        if f"text:{argument}" not in form:
            raise Invalid(_("%(tool)s needs a value for %(name)s.", tool=form.get("inverse"), name=argument))
        arguments.append({"argument": argument, "source": source, "value": form[f"text:{argument}"]})
    return validate_as(Inverse, {"tool": form.get("inverse"), "arguments": arguments})


def _draw_rows(tool: Tool, chosen: dict[str, tuple[str, str]]) -> list[FormRow]:
    required = {slot.path: slot.is_required for slot in slots_of(tool)}
    paths = [path for path in dict.fromkeys([*required, *chosen]) if path]
    return [FormRow(path, required.get(path, False), *chosen.get(path, ("", ""))) for path in paths]


def _find_rows(form: dict[str, str], kind: str) -> dict[str, str]:
    return {name.removeprefix(f"{kind}:"): value for name, value in form.items() if name.startswith(f"{kind}:")}
