"""Binds the parts of a text argument: ids in any text, the values in a query, and words and numbers in prose."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from glassdesk.core.arguments import Path
from glassdesk.core.tools import TABLE_PREFIX, Tool
from glassdesk.features.routines.plan import TOKEN, Binding, Form, format_value, is_id, is_prose
from glassdesk.features.routines.recording.inputs import InputCollector
from glassdesk.features.routines.recording.sources import Source, SourceFinder
from glassdesk.features.routines.values.results import MAX_VALUES

_SQL_VALUE = re.compile(
    r"""(?i)'(?P<text>(?:[^']|'')*)'|"[^"]*"|(?:[=<>]|\b(?:limit|between|and)\b)\s*(?P<number>\d+(?:\.\d+)?)(?![\w.])"""
)
_NUMBER_FORMS: tuple[Form, ...] = ("money", "grouped", "number")

TextSpan = tuple[int, int]
# Finding a source may add an input, so that is put off until the part is known to be free.
LazySource = Callable[[], Source | None]


class TextBinder:
    def __init__(self, inputs: InputCollector, sources: SourceFinder) -> None:
        self._inputs = inputs
        self._sources = sources

    def bind_parts(self, text: str, path: Path, tool: Tool, taken: list[TextSpan]) -> list[Binding]:
        """Binds each part that has a source, and that overlaps no part which is bound already."""
        bindings = []
        taken = list(taken)
        for span, find_source in self._candidates_in(text, path, tool):
            if any(span[0] < end and start < span[1] for start, end in taken):
                continue
            source = find_source()
            if source:
                taken.append(span)
                bindings.append(Binding(at=path, span=span, **source))
        return bindings

    def _candidates_in(self, text: str, path: Path, tool: Tool) -> Iterator[tuple[TextSpan, LazySource]]:
        """Yields the parts that may have a source, the surest first.

        Free words are put only into prose, since any other text may be a query or a command.
        """
        for result_id, source in self._sources.result_ids.items():
            for span in _spans_of(result_id, text):
                yield span, source.copy
            for found in re.finditer(rf"(?ai)\b{TABLE_PREFIX}({re.escape(result_id)})\b", text):
                yield found.span(1), source.copy

        if is_sql(path, tool):
            for found in _SQL_VALUE.finditer(text):
                if found["text"] or found["number"]:
                    yield found.span(str(found.lastgroup)), partial(self._find_for_sql_value, found, tool)
        elif is_prose(path):
            yield from self._candidates_in_prose(text)

        form: Form = "text" if is_prose(path) else "id"
        for found in islice(TOKEN.finditer(text), MAX_VALUES):
            if is_id(found[0]):
                yield found.span(), partial(_find_in_form, form, partial(self._sources.find, found[0], ["id"], tool))

    def _candidates_in_prose(self, text: str) -> Iterator[tuple[TextSpan, LazySource]]:
        longest_first = sorted(self._spell_known_values(), key=lambda pair: -len(pair[0]))
        for words, find_source in longest_first:
            for span in _spans_of(words, text):
                yield span, find_source

    def _find_for_sql_value(self, found: re.Match[str], tool: Tool) -> Source | None:
        """Finds the source of a value in a query. A new input is named after the column that it is compared with."""
        before = found.string[: found.start(str(found.lastgroup))]
        before = re.sub(r"(?i)\b(?:not|in|i?like|between|and|[\d.]+)\b|'[^']*'", "", before)
        path: Path = ["value", *re.findall(r"\w+", before.replace("LIMIT", "limit"))[-1:]]
        if found["text"]:
            return _find_in_form("sql", partial(self._sources.find, found["text"].replace("''", "'"), path, tool))

        number = float(found["number"]) if "." in found["number"] else int(found["number"])
        is_the_querys_own = number <= 1 or path[-1] == "limit"
        if is_the_querys_own and not self._sources.is_typed(number):
            return None
        source = self._sources.find(number, path, tool, context=found.start())
        if not source:
            return None
        # The number has no quotes around it, so a text may take its place only if it is as safe as an id.
        return source | {"form": "id" if source.get("form") == "text" else "number"}

    def _spell_known_values(self) -> Iterator[tuple[str, LazySource]]:
        """Yields each way in which prose may write the value of an input or of a result."""
        inputs = self._inputs.of_kind("value")
        values: list[tuple[Any, LazySource]] = [(each.default, {"input": each.name}.copy) for each in inputs]
        for step, result in self._sources.list_latest_first():
            for path, value in result.new_values:
                values.append((value, partial(self._sources.source_at, step, path, for_prose=True)))

        defaults = [each.default for each in inputs]
        for value, find_source in values:
            if defaults.count(value) > 1:  # The text may mean either input.
                continue
            if not isinstance(value, str):
                for form in _NUMBER_FORMS:
                    yield format_value(value, form), partial(_find_in_form, form, find_source)
            elif len(value) >= 3:
                yield value, partial(_find_in_form, "text", find_source)


def is_sql(path: Path, tool: Tool) -> bool:
    return tool.is_builtin and path == ["sql"]


def _find_in_form(form: Form, find_source: LazySource) -> Source | None:
    source = find_source()
    if not source:
        return None
    return source | {"form": form}


def _spans_of(words: str, text: str) -> Iterator[TextSpan]:
    """Yields where the words stand, but not inside a longer word, number or date, nor as a list item's number."""
    if words not in text:
        return
    pattern = rf"(?a)(?<!\w)(?<!\d[-.,:/]){re.escape(words)}(?![^\WT]|T\D|[-.,:/]\d)"
    for found in re.finditer(pattern, text):
        with_neighbours = f"\n{text}"[found.start() : found.end() + 2]  # This has one character more on each side.
        if not re.fullmatch(r"\n\d+[.)]", with_neighbours):
            yield found.span()
