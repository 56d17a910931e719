"""Walks through a text: its JSON, its tables, and the prose between them. Each value is looked at alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import regex

from glassdesk.text.masking.findings import Finding, NamedField, enclose, move
from glassdesk.text.masking.json_text import Node, parse_json
from glassdesk.text.masking.names import is_identifying, is_label, is_value, normalise
from glassdesk.text.masking.quoting import Quoting, unquote
from glassdesk.text.masking.rules import MaskingRules
from glassdesk.text.masking.scanning import search
from glassdesk.text.masking.text_tables import HEADER_LINE, TextTable, parse_column, parse_table
from glassdesk.text.masking.unstructured import UnstructuredFinder

# A text within a text is parsed to this depth, and is prose beyond it.
MAX_TEXT_DEPTH = 8

# A bracket within a line opens JSON only if a key or another bracket follows, so that `a[1]` stays prose.
_STRUCTURE = regex.compile(rf'(?P<json>\{{(?=\s*+")|\[(?=\s*+[\[{{])|(?m:^)[ \t]*+\K\[(?=\s*+["\d]))|{HEADER_LINE}')
_LITERALS = ("true", "false", "null")
# These name the columns of the rows beside them.
_HEADERS = ("columns", "columnnames", "cols", "header", "headers", "fields")

# These are a record's values, each with the name of its field.
Members = list[tuple[str, Node]]


class Finder:
    """A finder finds the secrets of one result. Each result has its own, since its numbers are surveyed together."""

    def __init__(self, rules: MaskingRules, known: Sequence[str] = ()) -> None:
        self._rules = rules
        self._names = rules.names
        self._looks_everywhere = bool(known or rules.patterns)
        self._unstructured = UnstructuredFinder(rules, known)
        self._depth = 0

    def confirm(self, findings: list[Finding]) -> list[Finding]:
        """Puts the findings in order, without the numbers that their neighbours show to be ids."""
        survey = self._unstructured.cards
        confirmed = [finding for finding in findings if not finding.card or survey.confirms(finding.card)]
        return sorted(confirmed, key=lambda finding: finding.start)

    def find_in_value(self, value: str, field: NamedField) -> list[Finding]:
        if not value or (field.name and self._names.is_exempt(field.name)):
            return []
        if field.is_secret or self._names.holds_secret(field.name, value, field.in_table):
            return [Finding(0, len(value), field, [value], [], is_whole=True)]
        return self.find_in_text(value, field)

    def find_in_text(self, text: str, field: NamedField) -> list[Finding]:
        if not self._is_worth_parsing(text):
            return []
        if self._depth >= MAX_TEXT_DEPTH:
            return self._unstructured.find(text, field)
        self._depth += 1
        findings = self._find_in_structures(text, field)
        self._depth -= 1
        return findings

    def _is_worth_parsing(self, text: str) -> bool:
        return self._looks_everywhere or self._rules.has_hint(text)

    def _find_in_structures(self, text: str, field: NamedField) -> list[Finding]:
        inside = replace(field, name="", position="", holder=field.holder or field.name or None)
        cells = replace(inside, syntax="table", in_table=True)
        first_line = text[:100].partition("\n")[0]
        if self._names.secrecy(first_line) == "secret":
            column = parse_column(text)
            if column:
                return list(self._find_in_table(text, column, cells))

        findings: list[Finding] = []
        prose_start = position = 0
        while found := search(_STRUCTURE, text, position):
            if found["json"]:
                parsed = parse_json(text, found.start())
                structure_start = found.start()
                position = parsed.end
                if not parsed.root:
                    continue
                findings += self._find_in_json(text, parsed.root, replace(inside, syntax="json"))
            elif table := parse_table(text, found.start(), self._names_a_secret):
                structure_start = found.end()
                position = table.end
                findings += self._find_in_table(text, table, cells)
            else:
                position = found.start() + 1
                continue
            findings += move(self._unstructured.find(text[prose_start:structure_start], field), prose_start)
            prose_start = position
        return findings + move(self._unstructured.find(text[prose_start:], field), prose_start)

    def _names_a_secret(self, name: str) -> bool:
        return len(name) <= 100 and self._names.may_hold_secret(name)

    def _find_in_table(self, text: str, table: TextTable, field: NamedField) -> Iterator[Finding]:
        for row in table.rows:
            names = _pad(table.names, len(row))
            members: Members = list(zip(names, row, strict=False))
            plain = (cell for name, cell in zip(names, row, strict=False) if cell and not self._names_a_secret(name))
            first_plain = next(plain, range(0))
            record = replace(field, position=_text_of(text, first_plain, field)[:100])
            for cell, column in self._fields_of(text, members, record):
                assert isinstance(cell, range)
                yield from self._find_in_cell(text, cell, column)

    def _find_in_json(self, text: str, root: Node, root_field: NamedField) -> Iterator[Finding]:
        waiting: list[tuple[Node, NamedField]] = [(root, root_field)]
        while waiting:
            node, field = waiting.pop()
            if isinstance(node, range):
                yield from self._find_in_scalar(text, node, field)
                continue
            if self._names.secrecy(field.name[-100:]) == "secret":
                field = replace(field, is_secret=True)
            if isinstance(node, dict):
                yield from self._find_in_keys(text, node, field)
                members = [(_text_of(text, key), value) for key, value in node.items()]
                waiting += self._children_of_object(text, members, field)
            elif len(node) > 1 and (names := _names_in(text, node[0])) and isinstance(node[1], list):
                waiting += [(node[0], field), *self._cells_of(text, node[1:], names, field)]
            else:
                items = replace(field, in_table=True)
                waiting += [(item, items) for item in node]

    def _children_of_object(self, text: str, members: Members, field: NamedField) -> Iterator[tuple[Node, NamedField]]:
        headers = (value for name, value in members if isinstance(value, list) and normalise(name) in _HEADERS)
        header = next(headers, None)
        names = _names_in(text, header)
        for value, child in self._fields_of(text, members, field):
            if names and isinstance(value, list) and value is not header:
                yield from self._cells_of(text, value, names, child)
            else:
                yield value, child

    def _cells_of(
        self, text: str, rows: list[Node], names: list[str], field: NamedField
    ) -> Iterator[tuple[Node, NamedField]]:
        """Yields the values of rows that are lists, each named after its column."""
        field = replace(field, in_table=True)
        for row in rows:
            if isinstance(row, list):
                padded = _pad(names, len(row))
                yield from self._fields_of(text, list(zip(padded, row, strict=False)), field)
            else:
                yield row, field

    def _fields_of(self, text: str, members: Members, record: NamedField) -> Iterator[tuple[Node, NamedField]]:
        keys = {
            normalise(name): _text_of(text, value, record)
            for name, value in members
            if isinstance(value, range) and is_identifying(name) and not self._names.may_hold_secret(name)
        }
        inherited: Mapping[str, str] = {**record.keys, **keys} if keys else record.keys
        for name, value in members:
            if is_value(name):
                name = self._label_in(text, members, record) or name
            field = NamedField(
                name, record.name, record.syntax, inherited, record.in_table, record.is_secret, record.holder
            )
            field.position = f"{record.position[-500:]}/{name[:100]}"
            yield value, field

    def _label_in(self, text: str, members: Members, record: NamedField) -> str | None:
        """Finds the name in a record such as {"name": "DB_PASSWORD", "value": "x"}."""
        for name, value in members:
            if isinstance(value, range) and is_label(name):
                label = _text_of(text, value, record)
                if self._names.may_hold_secret(label):
                    return label
        return None

    def _find_in_scalar(self, text: str, scalar: range, field: NamedField) -> list[Finding]:
        written = text[scalar.start : scalar.stop]
        if written in _LITERALS:
            return []
        if written[0] == '"':
            findings = self._find_in_quotes(written[1:-1], "json", field)
            for finding in findings:
                if finding.field is field and finding.is_whole:
                    finding.quote = '"'
            return move(findings, scalar.start + 1)
        findings = self.find_in_value(written, field)
        if not findings:
            return []
        # A number is masked whole, and becomes a string.
        card = findings[0].card
        return [
            Finding(
                scalar.start, scalar.stop, field, [written], [], is_whole=True, is_number=True, card=card, quote='"'
            )
        ]

    def _find_in_keys(self, text: str, members: dict[range, Node], field: NamedField) -> Iterator[Finding]:
        for key in members:
            written = text[key.start + 1 : key.stop - 1]
            if self._rules.is_plain_key(written) and not self._looks_everywhere:
                continue
            findings = self._unstructured.find(unquote(written, "json"), NamedField(keys=field.keys))
            for finding in move(enclose(findings, written, "json"), key.start + 1):
                finding.is_key = True
                yield finding

    def _find_in_cell(self, text: str, cell: range, field: NamedField) -> list[Finding]:
        written = text[cell.start : cell.stop]
        if _is_quoted(written):
            findings = self._find_in_quotes(written[1:-1], '"', field)
            for finding in findings:
                finding.is_quoted |= finding.is_whole and finding.field is field
            return move(findings, cell.start + 1)
        return move(self.find_in_value(written, field), cell.start)

    def _find_in_quotes(self, written: str, quoting: Quoting, field: NamedField) -> list[Finding]:
        findings = self.find_in_value(unquote(written, quoting), field)
        if not findings:
            return []
        return enclose(findings, written, quoting)


def _pad(names: list[str], length: int) -> list[str]:
    """Gives each surplus cell of a row an empty name."""
    return names + [""] * (length - len(names))


def _is_quoted(written: str) -> bool:
    return len(written) > 1 and written[0] == written[-1] == '"'


def _text_of(text: str, scalar: range, record: NamedField | None = None) -> str:
    written = text[scalar.start : scalar.stop]
    if not _is_quoted(written):
        return written
    if record and record.syntax == "table":
        return unquote(written[1:-1], '"')
    return unquote(written[1:-1], "json")


def _names_in(text: str, header: "Node | None") -> list[str]:
    """Returns the names in a list of strings, or in a list of columns that each have a name. Else it returns none."""
    if not isinstance(header, list):
        return []
    names = []
    for column in header:
        name: Node | None = column
        if isinstance(column, dict):
            name = next((value for key, value in column.items() if _text_of(text, key).lower() == "name"), None)
        if not isinstance(name, range) or text[name.start] != '"':
            return []
        names.append(_text_of(text, name))
    return names
