"""Names a source for an argument only if its records stand there whole, and otherwise says what differs."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from glassdesk.core import rows as table_files
from glassdesk.core.arguments import as_words
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Origin
from glassdesk.core.tools import Arguments, title
from glassdesk.gate.origins import NOWHERE, USER, offered_by, typed_in
from glassdesk.gate.provenance.lists import FLAGS, ListMatch, match_list
from glassdesk.gate.provenance.lists import Record as Fields
from glassdesk.gate.provenance.records import Value, find_record, find_swapped
from glassdesk.gate.provenance.rows import CLAUSES, Key, Path, Row, key_of, record_rows, rows_in_text
from glassdesk.gate.provenance.tables import ResultTable, Wanted, is_common, is_same_name, tables_of
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder
from glassdesk.toolbox.results import WHOLE_TEXT

# Of the files that hold the thread's whole tables and long results, so much is read, the latest first.
MAX_FILE_BYTES = 25_000_000
# A call with more single values than this is not one record, and they are not looked for.
MAX_SINGLE_VALUES = 1000
ROWS_NAMED = 20


@dataclass
class Source:
    origin: Origin
    tables: list[ResultTable]
    # What its own call was given. Where a result only repeats that, it is no source.
    echoes: set[Key] = field(default_factory=set)
    asked_with: dict[Path, Key] = field(default_factory=dict)

    @property
    def name(self) -> str:
        if self.origin.untrusted:
            return _("%(step)s (an untrusted source)", step=self.origin.title)
        return self.origin.title or _("a message")

    def doubted(self, note: str) -> Origin:
        return Origin(source=None, title=self.origin.title, untrusted=self.origin.untrusted, note=note)


def files_to_read(thread: Sequence[RunRecord]) -> list[str]:
    """Gives the ids of the files that hold more of a result than its step does."""
    ids, size = [], 0
    for step in _latest_first(thread):
        for file in step.files:
            is_more = file["media_type"] == table_files.ROWS_TYPE or file["name"] == WHOLE_TEXT
            if is_more and size + file["size"] <= MAX_FILE_BYTES:
                ids.append(file["id"])
                size += file["size"]
    return ids


def origins_of(
    arguments: Arguments,
    schema: dict[str, Any],
    thread: Sequence[RunRecord],
    files: Mapping[str, bytes],
    now: AccessSnapshot,
) -> dict[str, Origin]:
    """An argument is as doubtful as the most doubtful thing in it."""
    offered = set(map(key_of, offered_by(schema)))
    singles, lists = _taken_apart(arguments, offered)
    keys = [value.key for value in singles]
    keys += [key for _argument, rows in lists for row in rows for key in _fields_of(row).values()]
    tracer = _Tracer(Wanted(keys), offered, thread, files, now)

    found: defaultdict[str, list[Origin]] = defaultdict(list)
    for value, origin in tracer.of_singles(singles).items():
        found[value.argument].append(origin)
    for argument, rows in lists:
        found[argument] += tracer.of_list(rows)
    origins = {name: max(found[name], key=_doubt) for name in arguments if found[name]}
    return origins | tracer.of_lists_side_by_side(arguments, origins)


class _Tracer:
    def __init__(
        self,
        wanted: Wanted,
        offered: set[Key],
        thread: Sequence[RunRecord],
        files: Mapping[str, bytes],
        now: AccessSnapshot,
    ) -> None:
        self._offered = offered
        self._typed = wanted.within(typed_in(thread))
        self._typed_lately = wanted.within(typed_in(thread[-2:]))
        self._messages = [record.messages[0].text for record in thread]
        self._wanted = wanted
        rows = (
            row
            for place, text in enumerate(self._messages if self._typed else ())
            for row in rows_in_text(text, wanted.keys, (str(place),))
        )
        self._user = Source(USER, tables_of(rows, wanted, reads_prose=True, is_typed=True))
        self._steps = [_source_of(step, wanted, files, now) for step in _latest_first(thread)]

    def of_singles(self, values: Sequence[Value]) -> dict[Value, Origin]:
        if len(values) > MAX_SINGLE_VALUES:
            return dict.fromkeys(values, Origin(source=None, note=_("too many values to trace")))
        typed = self._typed_among(values)
        origins = dict.fromkeys(typed, USER) | self._mixed_up_in_messages(typed)
        doubts: dict[Value, Origin] = {}
        for source in self._steps:
            given = [value for value in values if value in typed or value.key in source.echoes]
            sought = [value for value in values if value not in given]
            for table in source.tables:
                if table.path[-1:] == (CLAUSES,):
                    continue
                finding = find_record(sought, given, table)
                is_whole = finding.is_whole and not (table.size == 1 and _asked_for_another(source, values))
                for value in finding.values:
                    if is_whole:
                        origins.setdefault(value, source.origin)
                    else:
                        doubts.setdefault(value, _not_together(source))
        doubts |= self._swapped_among([value for value in values if value not in origins])
        return {value: origins.get(value) or doubts.get(value) or self._untraced(value) for value in values}

    def of_list(self, rows: Sequence[Row]) -> list[Origin]:
        """Gives no origin if the rows hold nothing that can be looked for."""
        records = self._without_settings([_fields_of(row) for row in rows])
        if not any(key not in FLAGS for record in records for key in record.values()):
            return [USER] if any(key in self._typed for row in rows for key in _fields_of(row).values()) else []
        is_plain = len({name for record in records for name in record}) == 1
        whole = {
            place
            for place, record in enumerate(records)
            if all(key in FLAGS or (is_plain and key in self._typed) for key in record.values())
        }
        if len(whole) == len(records):
            return [USER]
        matches = self._matches(records, self._steps if is_plain else [self._user, *self._steps])
        if not matches:
            return [NOWHERE]
        source, table, best = matches[0]
        origins = [source.origin]
        whole |= best.whole
        for other, _table, match in matches[1:]:  # such as the next page
            if match.whole - whole and len(match.unplaced) <= len(best.unplaced):
                whole |= match.whole
                origins.append(other.origin)
        differing = [place for place in range(len(records)) if place not in whole]
        is_a_table = source is not self._user and not table.is_prose
        missing = max(table.size - len(best.rows) - len(differing), 0) if is_a_table else 0
        public = () if source is self._user else table.places  # a result is masked, and a message is not
        names = [_row_name(place, rows[place], public) for place in differing[:ROWS_NAMED]]
        return [_described(source, max(origins, key=_doubt), best, names, len(differing), missing, table.size)]

    def of_lists_side_by_side(self, arguments: Arguments, origins: Mapping[str, Origin]) -> dict[str, Origin]:
        """Checks lists of one length, such as `skus` and `prices`, as the columns of one table."""
        plain = [
            name
            for name, value in arguments.items()
            if isinstance(value, list)
            and origins.get(name, NOWHERE).source
            and not any(isinstance(item, dict | list) for item in value)
        ]
        doubts: dict[str, Origin] = {}
        for length, group in groupby(sorted(plain, key=lambda name: len(arguments[name])), lambda n: len(arguments[n])):
            names = list(group)
            if length < 2 or len(names) < 2:
                continue
            rows = [Row((), [((name,), arguments[name][place]) for name in names]) for place in range(length)]
            matches = self._matches([_fields_of(row) for row in rows], [self._user, *self._steps])
            if matches and len(set(matches[0][2].columns.values())) == len(names):
                doubts |= {name: origin for origin in self.of_list(rows) for name in names if not origin.source}
        return doubts

    def _matches(
        self, records: Sequence[Fields], sources: Sequence[Source]
    ) -> list[tuple[Source, ResultTable, ListMatch]]:
        """Lists the tables that have some of the records, the best first."""
        keys = {key for record in records for key in record.values() if key not in FLAGS}
        matches = [
            (source, table, match)
            for source in sources
            for table in source.tables
            if any(key in keys and key not in source.echoes for key in table.places)
            and (match := match_list(records, table, trusts_common_values=source is self._user))
        ]
        return sorted(matches, key=lambda each: (len(each[2].unplaced), -len(each[2].whole), -each[2].hits))

    def _without_settings(self, records: Sequence[Fields]) -> list[Fields]:
        """Leaves out each field that is the same in all records, and that the user typed or the tool offers."""
        keys_of: defaultdict[Path, set[Key]] = defaultdict(set)
        for record in records:
            for name, key in record.items():
                keys_of[name].add(key)
        known = self._typed | self._offered
        settings = {name for name, keys in keys_of.items() if len(keys) == 1 and keys <= known}
        return [{name: key for name, key in record.items() if name not in settings} for record in records]

    def _typed_among(self, values: Sequence[Value]) -> list[Value]:
        """A common value counts from the last two messages, or from one that has another value of the call."""
        typed = [value for value in values if value.key in self._typed]
        sure = {value.key for value in typed if value.key in self._typed_lately or not is_common(value.key)}
        if any(value.key not in sure for value in typed):
            telling = {key for key in sure if not is_common(key)}
            for message in self._messages:
                if (keys := self._wanted.within(ValueFinder(message, is_typed=True))) & telling:
                    sure |= keys
        return [value for value in typed if value.key in sure]

    def _mixed_up_in_messages(self, typed: Sequence[Value]) -> dict[Value, Origin]:
        """Finds the typed values that come from different rows of a table which the user has pasted."""
        findings = [(table, find_record(typed, [], table)) for table in self._user.tables]
        pairs = [(table, finding) for table, finding in findings if len(finding.values) > 1]
        together = {value for _table, finding in pairs if finding.is_whole for value in finding.values}
        apart = {value for table, finding in pairs if not table.is_prose for value in finding.values}
        return dict.fromkeys(apart - together, _not_together(self._user))

    def _swapped_among(self, untraced: Sequence[Value]) -> dict[Value, Origin]:
        """Names the fields that have changed places, for each value of the arguments that hold them."""
        for source in self._steps:
            for table in source.tables:
                swapped = find_swapped(untraced, table)
                if not swapped:
                    continue
                fields = ", ".join(value.name[-1][:40] for value in swapped[:ROWS_NAMED])
                note = _("Swapped, compared with %(source)s: %(fields)s.", source=source.name, fields=fields)
                arguments = {value.argument for value in swapped}
                return {value: source.doubted(note) for value in untraced if value.argument in arguments}
        return {}

    def _untraced(self, value: Value) -> Origin:
        holders = [
            source
            for source in self._steps
            if value.key not in source.echoes and any(value.key in table.places for table in source.tables)
        ]
        if value.key in self._typed:
            holders.append(self._user)
        if holders:
            source = max(holders, key=lambda each: each.origin.untrusted)
            return source.doubted(_("no sure source: it is in %(source)s, perhaps by chance", source=source.name))
        return NOWHERE


def _taken_apart(arguments: Arguments, offered: set[Key]) -> tuple[list[Value], list[tuple[str, list[Row]]]]:
    """Gives the values that form the call's own record, and its lists of more than one row."""
    singles, lists = [], []
    for argument, value in arguments.items():
        tables: defaultdict[Path, list[Row]] = defaultdict(list)
        for row in record_rows({argument: value}, (), (), []):
            tables[row.table].append(row)
        for rows in tables.values():
            if len(rows) > 1:
                lists.append((argument, rows))
                continue
            cells = [(name, cell) for name, cell in rows[0].cells if type(cell) in (str, int, float) and cell != ""]
            singles += [Value(argument, name, key_of(cell), key_of(cell) in offered) for name, cell in cells]
    return singles, lists


def _fields_of(row: Row) -> Fields:
    return {name: key_of(cell) for name, cell in row.cells}


def _latest_first(thread: Sequence[RunRecord]) -> Iterator[StepRow]:
    for record in reversed(thread):
        yield from (step for step in reversed(record.sources) if step.status in SUCCEEDED)


def _source_of(step: StepRow, wanted: Wanted, files: Mapping[str, bytes], now: AccessSnapshot) -> Source:
    tables, text = [], step.result or ""
    for file in step.files:
        if file["id"] in files and file["name"] == WHOLE_TEXT:
            text = files[file["id"]].decode(errors="replace")
        elif file["id"] in files:
            with suppress(Invalid):  # a table that cannot be read vouches for nothing
                records = table_files.read(files[file["id"]]).records
                rows = (row for record in records for row in record_rows(record, (), (), []))
                tables += tables_of(rows, wanted, reads_prose=False)
    tables += tables_of(rows_in_text(text, wanted.keys), wanted, reads_prose=True)
    is_untrusted = step.untrusted or bool(now.settings_of(step.server, step.tool).untrusted)
    source = Source(Origin(source=step.id, title=title(step.server, step.tool), untrusted=is_untrusted), tables)
    if tables:
        source.echoes = wanted.within(ValueFinder(as_words(step.arguments)))
        source.asked_with = _fields_of(next(record_rows(step.arguments, (), (), [])))
    return source


def _asked_for_another(source: Source, values: Sequence[Value]) -> bool:
    """Tells whether a step looked up another record than the call names, as the price of another product."""
    return any(
        is_same_name(name, value.name) and key != value.key
        for name, key in source.asked_with.items()
        for value in values
    )


def _doubt(origin: Origin) -> tuple[bool, ...]:
    return origin.source is None, bool(origin.note), origin.untrusted, origin != USER


def _not_together(source: Source) -> Origin:
    return source.doubted(_("in %(source)s, but not in one row with the other values", source=source.name))


def _row_name(place: int, row: Row, public: Container[Key]) -> str:
    """Names a row by its number and the first of its values that is known to be no secret."""
    known = next((cell for _name, cell in row.cells if cell and key_of(cell) in public), None)
    return f"{place + 1} ({str(known)[:40]})" if known else str(place + 1)


def _described(
    source: Source, origin: Origin, match: ListMatch, names: list[str], differing: int, missing: int, size: int
) -> Origin:
    notes = []
    if differing:
        rows = ", ".join(names)
        if differing > len(names):
            rows = _("%(rows)s and %(n)d more", rows=rows, n=differing - len(names))
        notes.append(_("Rows that differ from %(source)s: %(rows)s.", source=source.name, rows=rows))
    if match.unplaced:
        fields = ", ".join(".".join(name)[:40] for name in match.unplaced[:ROWS_NAMED])
        notes.append(_("Fields that are not from %(source)s: %(fields)s.", source=source.name, fields=fields))
    is_found_whole = not notes
    if missing and is_found_whole:
        notes.append(_("From %(source)s.", source=source.name))
    if missing:
        notes.append(_("Rows of that source that are missing here: %(n)d of %(all)d.", n=missing, all=size))
    note = " ".join(notes)
    return origin.model_copy(update={"note": note}) if is_found_whole else source.doubted(note)
