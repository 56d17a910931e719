"""Puts attached files into the inputs of a workflow that are marked for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, label
from glassdesk.store.tables.files import UploadRow


@dataclass(frozen=True)
class Attached:
    """This marks an input that takes the name of an attached sheet's table, or the names of attached documents."""

    takes: Literal["table", "documents"]


def fill_in(marked: Mapping[str, Attached], given: Arguments, files: Sequence[UploadRow]) -> Arguments:
    """Fills the marked inputs that were left empty. Several tables go to as many inputs, in their order."""
    filled = dict(given)
    empty = [name for name in marked if not given.get(name)]
    documents = [file.name for file in files if file.pages]
    for name in empty:
        if marked[name].takes == "documents" and documents:
            filled[name] = documents

    table_inputs = [name for name in empty if marked[name].takes == "table"]
    # A document's tables are taken only if no sheet is attached.
    sheets = [file for file in files if file.tables and not file.pages]
    attached_tables = [table["name"] for file in sheets or files for table in file.tables]
    tables = [table for table in attached_tables if table not in given.values()]
    if table_inputs and len(tables) > len(table_inputs):
        names = {"input": label(table_inputs[0]), "tables": ", ".join(tables)}
        raise Invalid(_("What is attached has several tables. Name one under %(input)s: %(tables)s", **names))
    return filled | dict(zip(table_inputs, tables, strict=False))
