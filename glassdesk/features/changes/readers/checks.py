"""Checks a reader or an inverse that someone has named against the tools that it joins."""

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool
from glassdesk.features.changes.readers.definitions import VALUE_MARK, Inverse, NamedReader, Reader, ReaderLink
from glassdesk.features.changes.readers.finder import find_reader, guess_keys
from glassdesk.features.changes.readers.names import is_id_name, last_name_of
from glassdesk.features.changes.readers.slots import find_slot, slots_of
from glassdesk.features.changes.readers.tool_names import LISTS, parse_name


def complete_reader(named: NamedReader, write: Tool, read: Tool) -> Reader:
    """Makes a whole reader of what a model has named. Raises `Invalid` if that does not fit the tools."""
    found = find_reader(write, [read])
    if found and not named.arguments:
        return found.model_copy(update={"fields": found.fields | named.fields})
    links = [ReaderLink(argument=argument, source=source) for argument, source in named.arguments.items()]
    sources = list(named.arguments.values())
    ids = [source for source in sources if is_id_name(last_name_of(source))]
    keys = (ids or sources or guess_keys(write))[-1:]
    if not keys:
        raise Invalid(_("Say which argument of %(tool)s tells its record.", tool=write.name))
    is_a_list = parse_name(read.name).verb in LISTS or not links
    reader = Reader(
        tool=read.name, keys=keys, links=links, fields=named.fields, reply="list" if is_a_list else "record"
    )
    if found and found.links == links:
        reader = found.model_copy(update={"fields": found.fields | named.fields})
    check_reader(reader, write, read)
    return reader


def check_reader(reader: Reader, write: Tool, read: Tool) -> None:
    for path in [*reader.keys, *reader.fields, *(link.source for link in reader.links if link.source)]:
        _check_argument(write, path)
    filled = [link.argument for link in reader.links]
    filled += [path for path in (reader.fields_argument, reader.page_argument) if path]
    _check_filled(read, filled)
    for link in reader.links:
        if not link.source and not link.text:
            raise Invalid(_("%(tool)s needs a value for %(name)s.", tool=read.name, name=link.argument))
        if link.source and link.text and VALUE_MARK not in link.text:
            raise Invalid(_("The text for %(name)s must have %(mark)s in it.", name=link.argument, mark=VALUE_MARK))


def check_inverse(inverse: Inverse, write: Tool, tool: Tool) -> None:
    _check_filled(tool, [each.argument for each in inverse.arguments])
    for each in inverse.arguments:
        if each.source in ("argument", "negated argument"):
            _check_argument(write, each.value)


def _check_filled(tool: Tool, paths: list[str]) -> None:
    for path in paths:
        _check_argument(tool, path)
        if sum(other == path or other.startswith((f"{path}.", f"{path}[]")) for other in paths) > 1:
            raise Invalid(_("%(name)s is filled twice.", name=path))
    for slot in slots_of(tool):
        if slot.is_required and not any(path == slot.path or path.startswith(f"{slot.path}.") for path in paths):
            raise Invalid(_("%(tool)s needs a value for %(name)s.", tool=tool.name, name=slot.path))


def _check_argument(tool: Tool, path: str) -> None:
    """Raises `Invalid` unless the tool has this argument. An open object, or JSON in a string, may hold any."""
    if not find_slot(tool, path) and not any(path.startswith(f"{slot.path}.") for slot in slots_of(tool)):
        raise Invalid(_("%(tool)s has no argument named %(name)s.", tool=tool.name, name=path))
