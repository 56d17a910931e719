"""Reads the results of a thread's steps as the sources that an argument may have come from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from glassdesk.core import rows as table_files
from glassdesk.core.arguments import as_words
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Origin
from glassdesk.core.tools import title
from glassdesk.gate.provenance.rows import Key, Path, fields_of, record_rows, rows_in_text
from glassdesk.gate.provenance.tables import ResultTable, WantedValues, tables_of
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder
from glassdesk.toolbox.results import WHOLE_TEXT_FILE

# Of the files that hold the thread's whole tables and long results, so much is read, the latest first.
MAX_FILE_BYTES = 25_000_000


@dataclass
class Source:
    """A source is one step's result, or all the user's messages, with the tables that hold a wanted value."""

    origin: Origin
    tables: list[ResultTable]
    # These are the wanted values that its own call was given. A result that only repeats one is no source for it.
    echoes: set[Key] = field(default_factory=set)
    # These are the arguments of its own call.
    asked_with: dict[Path, Key] = field(default_factory=dict)

    @property
    def name(self) -> str:
        if self.origin.untrusted:
            return _("%(step)s (an untrusted source)", step=self.origin.title)
        return self.origin.title or _("a message")

    def doubtful_origin(self, note: str) -> Origin:
        """Returns an origin that mentions this source, and does not vouch for the value."""
        return Origin(source=None, title=self.origin.title, untrusted=self.origin.untrusted, note=note)


def files_to_read(thread: Sequence[RunRecord]) -> list[str]:
    """Lists the ids of the files that hold more of a result than its step does."""
    ids = []
    size = 0
    for step in _latest_first(thread):
        for file in step.files:
            holds_more = file["media_type"] == table_files.ROWS_TYPE or file["name"] == WHOLE_TEXT_FILE
            if holds_more and size + file["size"] <= MAX_FILE_BYTES:
                ids.append(file["id"])
                size += file["size"]
    return ids


def read_sources(
    thread: Sequence[RunRecord], wanted: WantedValues, files: Mapping[str, bytes], access: AccessSnapshot
) -> list[Source]:
    """Returns a source for each step that has succeeded, the latest first."""
    return [_read_source(step, wanted, files, access) for step in _latest_first(thread)]


def _latest_first(thread: Sequence[RunRecord]) -> Iterator[StepRow]:
    for record in reversed(thread):
        yield from (step for step in reversed(record.sources) if step.status in SUCCEEDED)


def _read_source(step: StepRow, wanted: WantedValues, files: Mapping[str, bytes], access: AccessSnapshot) -> Source:
    tables = []
    text = step.result or ""
    for file in step.files:
        if file["id"] not in files:
            continue
        content = files[file["id"]]
        if file["name"] == WHOLE_TEXT_FILE:
            text = content.decode(errors="replace")
        else:
            with suppress(Invalid):  # a table that cannot be read vouches for nothing
                records = table_files.read(content).records
                rows = (row for record in records for row in record_rows(record, (), (), []))
                tables += tables_of(rows, wanted, reads_prose=False)
    tables += tables_of(rows_in_text(text, wanted.keys), wanted, reads_prose=True)

    is_untrusted = step.untrusted or bool(access.settings_of(step.server, step.tool).untrusted)
    source = Source(Origin(source=step.id, title=title(step.server, step.tool), untrusted=is_untrusted), tables)
    if tables:
        source.echoes = wanted.within(ValueFinder(as_words(step.arguments)))
        source.asked_with = fields_of(next(record_rows(step.arguments, (), (), [])))
    return source
