"""Traces each argument to its origin.

It names a source only if the argument's records stand there whole, and otherwise says what differs.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from glassdesk.core.i18n import _
from glassdesk.core.steps import Origin
from glassdesk.core.tools import Arguments
from glassdesk.gate.origins import NOWHERE, USER, typed_in, values_of_schema
from glassdesk.gate.provenance.lists import FLAGS, ListMatch, match_list
from glassdesk.gate.provenance.records import SingleValue, find_record, find_swapped
from glassdesk.gate.provenance.rows import CLAUSES, Fields, Key, Path, Row, fields_of, key_of, record_rows, rows_in_text
from glassdesk.gate.provenance.sources import Source, read_sources
from glassdesk.gate.provenance.tables import ResultTable, WantedValues, is_common, is_same_name, tables_of
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.records import RunRecord
from glassdesk.text.value_finder import ValueFinder

# A call with more single values than this is not one record, and they are not looked for.
MAX_SINGLE_VALUES = 1000
# A note names at most this many rows or fields.
MAX_NAMED = 20


class _MatchedTable(NamedTuple):
    source: Source
    table: ResultTable
    match: ListMatch


def trace_origins(
    arguments: Arguments,
    schema: dict[str, Any],
    thread: Sequence[RunRecord],
    files: Mapping[str, bytes],
    access: AccessSnapshot,
) -> dict[str, Origin]:
    """Returns the origin of each argument that can be looked for. That is the most doubtful of its parts' origins."""
    schema_keys = set(map(key_of, values_of_schema(schema)))
    singles, lists = _take_apart(arguments, schema_keys)
    keys = [value.key for value in singles]
    for _argument, rows in lists:
        for row in rows:
            keys += fields_of(row).values()
    tracer = _Tracer(WantedValues(keys), schema_keys, thread, files, access)

    found: defaultdict[str, list[Origin]] = defaultdict(list)
    for value, origin in tracer.trace_singles(singles).items():
        found[value.argument].append(origin)
    for argument, rows in lists:
        found[argument] += tracer.trace_list(rows)
    origins = {name: max(found[name], key=_doubt_of) for name in arguments if found[name]}
    return origins | tracer.trace_parallel_lists(arguments, origins)


class _Tracer:
    def __init__(
        self,
        wanted: WantedValues,
        schema_keys: set[Key],
        thread: Sequence[RunRecord],
        files: Mapping[str, bytes],
        access: AccessSnapshot,
    ) -> None:
        self._wanted = wanted
        self._schema_keys = schema_keys
        self._typed = wanted.within(typed_in(thread))
        self._typed_lately = wanted.within(typed_in(thread[-2:]))
        self._messages = [record.messages[0].text for record in thread]
        self._user = Source(USER, self._read_pasted_tables())
        self._steps = read_sources(thread, wanted, files, access)

    def trace_singles(self, values: Sequence[SingleValue]) -> dict[SingleValue, Origin]:
        """Traces the values that form the call's own record. The latest source that has them in one row wins."""
        if len(values) > MAX_SINGLE_VALUES:
            return dict.fromkeys(values, Origin(source=None, note=_("too many values to trace")))
        typed = self._find_typed(values)
        origins = dict.fromkeys(typed, USER) | self._find_mixed_up_in_messages(typed)
        doubts: dict[SingleValue, Origin] = {}
        for source in self._steps:
            given = [value for value in values if value in typed or value.key in source.echoes]
            sought = [value for value in values if value not in given]
            for table in source.tables:
                if table.path[-1:] == (CLAUSES,):
                    continue
                finding = find_record(sought, given, table)
                is_whole = finding.is_whole
                if is_whole and table.size == 1 and _has_asked_for_another(source, values):
                    is_whole = False
                for value in finding.values:
                    if is_whole:
                        origins.setdefault(value, source.origin)
                    else:
                        doubts.setdefault(value, _not_in_one_row(source))
        doubts |= self._find_swapped([value for value in values if value not in origins])
        return {value: origins.get(value) or doubts.get(value) or self._origin_of_untraced(value) for value in values}

    def trace_list(self, rows: Sequence[Row]) -> list[Origin]:
        """Returns the origin of a list's rows, or none if they hold nothing that can be looked for."""
        records = self._without_settings([fields_of(row) for row in rows])
        has_only_flags = all(key in FLAGS for record in records for key in record.values())
        if has_only_flags:
            if any(key in self._typed for row in rows for key in fields_of(row).values()):
                return [USER]
            return []

        # Typed values vouch for records of one field. Longer records must stand together, as in a pasted table.
        has_one_field = len({name for record in records for name in record}) == 1
        whole = set()
        for place, record in enumerate(records):
            if all(key in FLAGS or (has_one_field and key in self._typed) for key in record.values()):
                whole.add(place)
        if len(whole) == len(records):
            return [USER]
        sources = self._steps if has_one_field else [self._user, *self._steps]
        matches = self._match_tables(records, sources)
        if not matches:
            return [NOWHERE]

        best = matches[0]
        origins = [best.source.origin]
        whole |= best.match.whole
        for other in matches[1:]:  # such as the next page
            adds_records = bool(other.match.whole - whole)
            if adds_records and len(other.match.unplaced) <= len(best.match.unplaced):
                whole |= other.match.whole
                origins.append(other.source.origin)
        differing = [place for place in range(len(records)) if place not in whole]
        return [self._describe_list(best, max(origins, key=_doubt_of), rows, differing)]

    def trace_parallel_lists(self, arguments: Arguments, origins: Mapping[str, Origin]) -> dict[str, Origin]:
        """Checks lists of one length, such as `skus` and `prices`, as the columns of one table. Returns any doubts."""
        names_by_length: defaultdict[int, list[str]] = defaultdict(list)
        for name, value in arguments.items():
            has_source = origins.get(name, NOWHERE).source
            if has_source and _is_flat_list(value):
                names_by_length[len(value)].append(name)

        doubts: dict[str, Origin] = {}
        for length, names in sorted(names_by_length.items()):
            if length < 2 or len(names) < 2:
                continue
            rows = [Row((), [((name,), arguments[name][place]) for name in names]) for place in range(length)]
            matches = self._match_tables([fields_of(row) for row in rows], [self._user, *self._steps])
            if not matches:
                continue
            has_a_column_for_each = len(set(matches[0].match.columns.values())) == len(names)
            if not has_a_column_for_each:
                continue
            for origin in self.trace_list(rows):
                if not origin.source:
                    doubts |= dict.fromkeys(names, origin)
        return doubts

    def _read_pasted_tables(self) -> list[ResultTable]:
        if not self._typed:
            return []
        rows = (
            row
            for place, text in enumerate(self._messages)
            for row in rows_in_text(text, self._wanted.keys, (str(place),))
        )
        return tables_of(rows, self._wanted, reads_prose=True, is_typed=True)

    def _match_tables(self, records: Sequence[Fields], sources: Sequence[Source]) -> list[_MatchedTable]:
        """Lists the tables that have some of the records, the best first."""
        keys = {key for record in records for key in record.values() if key not in FLAGS}
        matches = []
        for source in sources:
            for table in source.tables:
                if not any(key in keys and key not in source.echoes for key in table.places):
                    continue
                match = match_list(records, table, trusts_common_values=source is self._user)
                if match:
                    matches.append(_MatchedTable(source, table, match))
        return sorted(matches, key=lambda each: (len(each.match.unplaced), -len(each.match.whole), -each.match.hits))

    def _describe_list(self, best: _MatchedTable, origin: Origin, rows: Sequence[Row], differing: list[int]) -> Origin:
        """Notes how a list differs from its best table. The origin stands if rows are only missing, and none differ."""
        source, table, match = best
        is_of_user = source is self._user
        notes = []
        if differing:
            public = () if is_of_user else table.places  # a result is masked, and a message is not
            names = _name_rows(differing, rows, public)
            notes.append(_("Rows that differ from %(source)s: %(rows)s.", source=source.name, rows=names))
        if match.unplaced:
            fields = ", ".join(".".join(name)[:40] for name in match.unplaced[:MAX_NAMED])
            notes.append(_("Fields that are not from %(source)s: %(fields)s.", source=source.name, fields=fields))
        is_found_whole = not notes

        missing = table.size - len(match.rows) - len(differing)
        if missing > 0 and not is_of_user and not table.is_prose:
            if is_found_whole:
                notes.append(_("From %(source)s.", source=source.name))
            notes.append(_("Rows of that source that are missing here: %(n)d of %(all)d.", n=missing, all=table.size))
        note = " ".join(notes)
        if is_found_whole:
            return origin.model_copy(update={"note": note})
        return source.doubtful_origin(note)

    def _without_settings(self, records: Sequence[Fields]) -> list[Fields]:
        """Leaves out each field that is the same in all records, and that the user typed or the tool's schema has."""
        keys_by_name: defaultdict[Path, set[Key]] = defaultdict(set)
        for record in records:
            for name, key in record.items():
                keys_by_name[name].add(key)
        known = self._typed | self._schema_keys
        settings = {name for name, keys in keys_by_name.items() if len(keys) == 1 and keys <= known}
        return [{name: key for name, key in record.items() if name not in settings} for record in records]

    def _find_typed(self, values: Sequence[SingleValue]) -> list[SingleValue]:
        """Finds the values that the user has typed.

        A common value counts only from the last two messages, or from one that has an uncommon value of the call.
        """
        typed = [value for value in values if value.key in self._typed]
        sure = {value.key for value in typed if value.key in self._typed_lately or not is_common(value.key)}
        if any(value.key not in sure for value in typed):
            uncommon = {key for key in sure if not is_common(key)}
            for message in self._messages:
                keys = self._wanted.within(ValueFinder(message, is_typed=True))
                if keys & uncommon:
                    sure |= keys
        return [value for value in typed if value.key in sure]

    def _find_mixed_up_in_messages(self, typed: Sequence[SingleValue]) -> dict[SingleValue, Origin]:
        """Finds the typed values that come from different rows of a table which the user has pasted."""
        in_a_table: set[SingleValue] = set()
        in_one_row: set[SingleValue] = set()
        for table in self._user.tables:
            finding = find_record(typed, [], table)
            if len(finding.values) < 2:
                continue
            if finding.is_whole:
                in_one_row.update(finding.values)
            if not table.is_prose:
                in_a_table.update(finding.values)
        return dict.fromkeys(in_a_table - in_one_row, _not_in_one_row(self._user))

    def _find_swapped(self, untraced: Sequence[SingleValue]) -> dict[SingleValue, Origin]:
        """Names the fields that have changed places, for each value of the arguments that hold them."""
        for source in self._steps:
            for table in source.tables:
                swapped = find_swapped(untraced, table)
                if not swapped:
                    continue
                fields = ", ".join(value.name[-1][:40] for value in swapped[:MAX_NAMED])
                note = _("Swapped, compared with %(source)s: %(fields)s.", source=source.name, fields=fields)
                arguments = {value.argument for value in swapped}
                return {value: source.doubtful_origin(note) for value in untraced if value.argument in arguments}
        return {}

    def _origin_of_untraced(self, value: SingleValue) -> Origin:
        """Mentions a source that has the value, perhaps by chance. An untrusted one is mentioned before any other."""
        holders = [
            source
            for source in self._steps
            if value.key not in source.echoes and any(value.key in table.places for table in source.tables)
        ]
        if value.key in self._typed:
            holders.append(self._user)
        if not holders:
            return NOWHERE
        source = max(holders, key=lambda each: each.origin.untrusted)
        return source.doubtful_origin(_("no sure source: it is in %(source)s, perhaps by chance", source=source.name))


def _take_apart(arguments: Arguments, schema_keys: set[Key]) -> tuple[list[SingleValue], list[tuple[str, list[Row]]]]:
    """Returns the values that form the call's own record, and its lists of more than one row, each by its argument."""
    singles = []
    lists = []
    for argument, value in arguments.items():
        tables: defaultdict[Path, list[Row]] = defaultdict(list)
        for row in record_rows({argument: value}, (), (), []):
            tables[row.table].append(row)
        for rows in tables.values():
            if len(rows) > 1:
                lists.append((argument, rows))
                continue
            for name, cell in rows[0].cells:
                if type(cell) in (str, int, float) and cell != "":
                    key = key_of(cell)
                    singles.append(SingleValue(argument, name, key, is_in_schema=key in schema_keys))
    return singles, lists


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _has_asked_for_another(source: Source, values: Sequence[SingleValue]) -> bool:
    """Tells whether a step looked up another record than the call names, as the price of another product."""
    return any(
        is_same_name(name, value.name) and key != value.key
        for name, key in source.asked_with.items()
        for value in values
    )


def _doubt_of(origin: Origin) -> tuple[bool, ...]:
    """Returns a key that sorts origins from the surest to the most doubtful."""
    return origin.source is None, bool(origin.note), origin.untrusted, origin != USER


def _not_in_one_row(source: Source) -> Origin:
    return source.doubtful_origin(_("in %(source)s, but not in one row with the other values", source=source.name))


def _name_rows(places: list[int], rows: Sequence[Row], public: Container[Key]) -> str:
    names = ", ".join(_name_row(place, rows[place], public) for place in places[:MAX_NAMED])
    if len(places) > MAX_NAMED:
        return _("%(rows)s and %(n)d more", rows=names, n=len(places) - MAX_NAMED)
    return names


def _name_row(place: int, row: Row, public: Container[Key]) -> str:
    """Names a row by its number and the first of its values that is known to be no secret."""
    for _name, cell in row.cells:
        if cell and key_of(cell) in public:
            return f"{place + 1} ({str(cell)[:40]})"
    return str(place + 1)
