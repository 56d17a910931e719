"""Judges whether the single values of a call stand together in one row of a table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from glassdesk.gate.provenance.rows import Key, Path
from glassdesk.gate.provenance.tables import ResultTable, is_common, is_like_name, is_same_name

# A number with fewer digits proves nothing by standing somewhere, alone and under another name.
TELLING_DIGITS = 5

# These are the rows that hold a value, by column.
Places = dict[Path, set[int]]


@dataclass(frozen=True, eq=False)
class SingleValue:
    """A single value is one of a call that is not in a list of several rows."""

    argument: str
    name: Path
    key: Key
    is_in_schema: bool  # as a choice or a default of the tool


@dataclass(frozen=True)
class RecordFinding:
    values: list[SingleValue]  # those that the table has, other than by chance
    is_whole: bool  # whether they stand in one row, and nothing else in the call contradicts that row


def find_record(sought: Sequence[SingleValue], given: Sequence[SingleValue], table: ResultTable) -> RecordFinding:
    """Looks for the `sought` values. The `given` ones have another origin, but may say which row is meant."""
    claims: dict[SingleValue, Places] = {}
    for value in sought:
        places = _telling_places(value, table)
        if places:
            claims[value] = places
    if not claims:
        return RecordFinding([], is_whole=False)

    has_key = any(table.key_column in places for places in claims.values())
    anchors: dict[SingleValue, Places] = {}
    for value in given:
        places = _anchoring_places(value, table, has_key)
        if places:
            anchors[value] = places

    is_whole = (
        _share_a_row(claims | anchors, table)
        and not any(_is_crossed(value, places, [*sought, *given], table) for value, places in claims.items())
        and not any(_is_contradicted(value, table, is_given=False) for value in sought if value not in claims)
        and not any(_is_contradicted(value, table, is_given=True) for value in given)
    )
    if is_whole and len(claims) == 1 and not anchors:
        [(value, places)] = claims.items()
        if not _is_telling_alone(value, places, table):
            return RecordFinding([], is_whole=False)
    return RecordFinding(list(claims), is_whole)


def find_swapped(values: Sequence[SingleValue], table: ResultTable) -> list[SingleValue]:
    """Finds the values that one row has under each other's names, as a price and a cost that have changed places."""
    present = [value for value in values if value.key in table.places]
    named: defaultdict[Path, list[SingleValue]] = defaultdict(list)
    for value in present:
        for column in table.columns_named(value.name):
            named[column].append(value)
    swapped = set()
    for own_column, owners in named.items():
        for value in owners:
            for column, rows in table.places[value.key].items():
                partners = [other for other in named.get(column, ()) if other.key != value.key]
                if any(rows & table.rows_with(other.key, own_column) for other in partners):
                    swapped.add(value)
    return [value for value in present if value in swapped]


def _telling_places(value: SingleValue, table: ResultTable) -> Places:
    """Returns where a value stands other than by chance, and prefers the columns that have its name.

    A common value, or one from the tool's schema, counts only under its own name or one like it.
    """
    places = table.places.get(value.key, {})
    named = {column: rows for column, rows in places.items() if is_same_name(column, value.name)}
    alike = {column: rows for column, rows in places.items() if is_like_name(column, value.name)}
    if named or alike or is_common(value.key) or value.is_in_schema:
        return named or alike
    return places


def _anchoring_places(value: SingleValue, table: ResultTable, has_key: bool) -> Places:
    """Returns the places in which a given value says which row is meant.

    A number does so only in the key column, since elsewhere it is mostly the new value of a field.
    If the call has the row's key, a text in a column with repeated values is taken for a new value too.
    """
    places = _telling_places(value, table)
    if isinstance(value.key, Decimal):
        return {column: rows for column, rows in places.items() if column == table.key_column}
    return {column: rows for column, rows in places.items() if table.is_unique(column) or not has_key}


def _share_a_row(claims: dict[SingleValue, Places], table: ResultTable) -> bool:
    """Tells whether one row has all the values.

    Two ids or texts of one column, such as the accounts of a transfer, name two rows. Either of those will do.
    """
    rows_by_role: defaultdict[object, set[int]] = defaultdict(set)
    for value, places in claims.items():
        names_a_row = isinstance(value.key, str) or table.key_column in places
        if names_a_row and not table.is_prose:
            rows_by_role[frozenset(places)].update(*places.values())
        else:
            rows_by_role[value].update(*places.values())
    return bool(set.intersection(*rows_by_role.values()))


def _is_crossed(value: SingleValue, places: Places, record: Sequence[SingleValue], table: ResultTable) -> bool:
    """Tells whether a value stands under the name of another of the record, as a quantity given for the price."""
    if not table.columns_named(value.name) or any(is_same_name(column, value.name) for column in places):
        return False
    return all(any(is_same_name(column, other.name) for other in record) for column in places)


def _is_contradicted(value: SingleValue, table: ResultTable, is_given: bool) -> bool:
    """Tells whether the table has a value's column but not that value: an unknown id, or a figure that is off."""
    columns = table.columns_named(value.name)
    if not columns or any(table.rows_with(value.key, column) for column in columns):
        return False
    return table.key_column in columns or (isinstance(value.key, Decimal) and not is_given)


def _is_telling_alone(value: SingleValue, places: Places, table: ResultTable) -> bool:
    """Tells whether a value has its source although nothing else in the call comes from its row."""
    is_named = any(is_like_name(column, value.name) for column in places)
    if not isinstance(value.key, Decimal):
        return is_named or table.is_prose or any(len(rows) == 1 for rows in places.values())
    is_long = len(value.key.as_tuple().digits) >= TELLING_DIGITS
    if table.size == 1 or table.is_prose:
        return is_named or is_long
    if table.key_column in places:
        return True
    return is_named and "id" in value.name[-1].casefold().split("_")
