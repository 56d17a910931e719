"""Makes a recipe of a run, by looking for where each of its values came from. No model is asked."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from glassdesk.core.arguments import Path, as_number, as_words, leaves_in, properties_of
from glassdesk.core.tools import Arguments, Tool, short_id
from glassdesk.core.uploads import unused
from glassdesk.features.routines.plan import (
    PROSE,
    TOKEN,
    Binding,
    Form,
    Input,
    Match,
    PlannedCall,
    RoutinePlan,
    at,
    is_id,
    last_name,
    wired,
    written,
)
from glassdesk.features.routines.values.dates import DateMention, dated, readings_of
from glassdesk.features.routines.values.results import (
    MAX_VALUES,
    Given,
    column_of,
    depths_of,
    hints_at,
    is_key,
    key_field,
    named_fields,
)
from glassdesk.store.pins import version_of
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masks import MASK
from glassdesk.text.value_finder import ValueFinder

_SQL_VALUE = re.compile(
    r"""(?i)'(?P<text>(?:[^']|'')*)'|"[^"]*"|(?:[=<>]|\b(?:limit|between|and)\b)\s*(?P<number>\d+(?:\.\d+)?)(?![\w.])"""
)
_WORD_FORMS: tuple[Form, ...] = ("text",)
_NUMBER_FORMS: tuple[Form, ...] = ("money", "grouped", "number")

Source = dict[str, Any]  # the fields of a wire that say where its value comes from, and how it is written
Finder = Callable[[], Source | None]  # called only for a value that is wired, since it may add an input


@dataclass
class RoutineRecorder:
    thread: Sequence[RunRecord]
    run_ids: Collection[str]  # of the steps that will be added
    only_reads: bool
    _recipe: RoutinePlan = field(default_factory=lambda: RoutinePlan(steps=[]))
    _ids: dict[str, Source] = field(default_factory=dict)
    _given: list[Given] = field(default_factory=list)
    _chosen: dict[tuple[str | int, ...], list[Match]] = field(default_factory=dict)  # by step and the item's path
    _beside: dict[str, object] = field(default_factory=dict)  # what each input's number is a number of

    def __post_init__(self) -> None:
        # A message may only answer the assistant's question on the one before.
        asked = [
            each
            for each, after in zip(self.thread, [*self.thread[1:], self.thread[-1]], strict=True)
            if each.run.id in self.run_ids or (after.run.id in self.run_ids and not each.tool_steps)
        ]
        self._typed = ValueFinder("\n".join(each.messages[0].text for each in asked), is_typed=True)
        self._ever_typed = ValueFinder("\n".join(each.messages[0].text for each in self.thread))

    def recipe(self) -> RoutinePlan:
        return self._recipe

    def add(self, step: StepRow, exact: Arguments, tool: Tool) -> None:
        leaves, wires = list(islice(leaves_in(step.arguments), MAX_VALUES)), list[Binding]()
        logged = step.logged_arguments or step.arguments  # it also masks the secrets within a text
        masked = [path for path, value in leaves if column_of([exact, logged], path) != [value, value]]
        dates = self._dates_of(step, tool)
        for path, value in leaves:
            if path in masked:
                wires.append(self._secret(path, at(exact, path)))
            elif found := [wire for mention, wire in dates if mention.at == path]:
                wires += [wire() for wire in found]
            elif not _is_filled(path, wires):
                wires += self._whole(value, path, step.arguments, tool)
        # Texts come last, so that they use the inputs and the items that whole values have settled.
        for path, value in leaves:
            if isinstance(value, str) and not _is_filled(path, wires):
                wires += self._within(value, path, tool, [each.span for each in wires if each.at == path and each.span])
        order = [path for path, _value in leaves]
        wires.sort(key=lambda each: (order.index([*each.at, 0] if each.form == "list" else each.at), each.span or ()))
        kept = wired(step.arguments, [(Binding(at=path), MASK) for path in masked])
        planned = PlannedCall(server=step.server, tool=step.tool, version=version_of(tool), arguments=kept)
        self._ids[short_id(step.id)] = {"step": len(self._given), "form": "text"}
        self._recipe.steps.append(planned.model_copy(update={"wires": wires}))
        self._given.append(Given(step.arguments, step.result or ""))

    def _secret(self, path: Path, real: Any) -> Binding:
        """It is asked for each time, and never stored."""
        hidden = Input(name=self._name_for(path), default=0 if isinstance(real, int | float) else "", kind="secret")
        self._recipe.inputs.append(hidden)
        return Binding(at=path, input=hidden.name)

    def _dates_of(self, step: StepRow, tool: Tool) -> list[tuple[DateMention, Callable[[], Binding]]]:
        def is_given(date: DateMention) -> bool:
            can_be_wired = not date.span or _is_sql(date.at, tool) or PROSE.fullmatch(last_name(date.at))
            return bool(can_be_wired) and not date.is_part and any(each.places_of(date.text) for each in self._given)

        def wire(date: DateMention, period: str, **more: Any) -> Binding:
            is_all_of_it = not date.span and sum(each.period == period for _date, each, _form in found) == 1
            name = self._input(period, date.at if is_all_of_it else ["period"], "period")
            return Binding(at=date.at, span=date.span, input=name, **more)

        day = next(each.day for each in self.thread if each.run.id == step.run_id)
        used = [each.default for each in self._recipe.inputs if each.kind == "period"]
        found = dated(step.arguments, readings_of(self._typed, day), used, is_given)
        return [(date, partial(wire, date, each.period, form=form, earlier=each.earlier)) for date, each, form in found]

    def _whole(self, value: Any, path: Path, arguments: Arguments, tool: Tool) -> list[Binding]:
        holder = at(arguments, path[:-1])
        if path[-1] == 0 and (source := self._list_source(holder)):
            return [Binding(at=path[:-1], **source)]
        beside = {each for _path, each in leaves_in(holder) if isinstance(each, str) and self._typed.holds(each)}
        source = self._source_of(value, path, tool, beside)
        return [Binding(at=path, **source)] if source else []

    def _list_source(self, values: list[Any]) -> Source | None:
        if any(isinstance(each, dict | list) or self._is_typed(each) for each in values):
            return None
        for step, given in self._latest_first():
            if path := given.list_of(values):
                *outer, depth = depths_of(path)
                picks = {each: self._matches(step, path, each) for each in outer}
                picked = {each: matches for each, matches in picks.items() if matches is not None}
                return {"step": step, "path": path, "picks": picked | {depth: []}, "form": "list"}
        return None

    def _source_of(self, value: Any, path: Path, tool: Tool, beside: object = None) -> Source | None:
        if value in self._ids:
            return self._ids[value]
        if self._is_typed(value):
            return {"input": self._input(value, path, beside=beside)}
        schema = properties_of(tool.schema).get(str(path[0]))
        if isinstance(schema, dict) and value in (schema.get("default"), *schema.get("enum", ())):
            return None
        same = [(step, each) for step, given in self._latest_first() for each in given.places_of(value)]
        if as_number(value) is not None and len(str(value)) < 3 and not is_key(path):  # in a long list it is chance
            same = [(step, each) for step, each in same if each[-1:] == path[-1:] or self._is_sole(step, each)]
        if found := min(same, key=lambda pair: pair[1][-1:] != path[-1:], default=None):
            return self._result(*found) | {"form": "text" if isinstance(value, str) else "same"}
        return self._id_in_a_text(str(value))

    def _id_in_a_text(self, id: str) -> Source | None:
        for step, given in self._latest_first():
            for path, words in given.texts_with(id):
                return self._result(step, path) | {"behind": words, "form": "text"}
        return None

    def _result(self, step: int, path: Path, is_prose: bool = False) -> Source:
        picks = {depth: self._matches(step, path, depth, is_prose) for depth in depths_of(path)}
        return {"step": step, "path": path, "picks": {depth: each for depth, each in picks.items() if each is not None}}

    def _matches(self, step: int, path: Path, depth: int, is_prose: bool = False) -> list[Match] | None:
        """What chooses the path's item from its list. None if its position does."""
        if (key := (step, *path[: depth + 1])) in self._chosen and is_prose:
            return self._chosen[key]
        given, place, rest = self._given[step], int(path[depth]), path[depth + 1 :]
        items = at(given.result, path[:depth])
        fields = named_fields(items, place, self._typed)
        named = ValueFinder(" ".join(str(value) for _field, value in fields)).vocabulary
        hints = hints_at(items, place, self._typed) - named - (set() if items[1:] else given.sent.vocabulary)
        if is_prose and (hints or not fields or not items[1:]):
            return None
        if fields and not hints:
            self._chosen[key] = [Match(field=each, input=self._input_like(value, each)) for each, value in fields]
        elif not hints and len(set(map(str, column_of(items, rest)))) == 1:
            return []
        elif not hints and place == 0 and self.only_reads:
            return None
        else:
            own = key_field(items, place, rest)
            self._chosen[key] = [Match(field=own, value=str(at(items[place], own)))]
        return self._chosen[key]

    def _within(self, text: str, path: Path, tool: Tool, taken: list[tuple[int, int]]) -> Iterator[Binding]:
        for span, find in self._candidates(text, path, tool):
            if not any(span[0] < end and start < span[1] for start, end in taken) and (source := find()):
                taken.append(span)
                yield Binding(at=path, span=span, **source)

    def _candidates(self, text: str, path: Path, tool: Tool) -> Iterator[tuple[tuple[int, int], Finder]]:
        """Words are put only into prose, since any other text may be a query or a command."""
        for id, source in self._ids.items():
            yield from ((span, source.copy) for span in _places_of(id, text))
        if _is_sql(path, tool):
            for found in filter(lambda found: found["text"] or found["number"], _SQL_VALUE.finditer(text)):
                yield found.span(str(found.lastgroup)), partial(self._sql_source, found, tool)
        elif PROSE.fullmatch(last_name(path)):
            for words, find in sorted(self._spelt_values(), key=lambda pair: -len(pair[0])):
                yield from ((span, find) for span in _places_of(words, text))
        form = "text" if PROSE.fullmatch(last_name(path)) else "id"
        for found in islice(TOKEN.finditer(text), MAX_VALUES):
            if is_id(found[0]):
                yield found.span(), partial(_as, form, partial(self._source_of, found[0], ["id"], tool))

    def _sql_source(self, found: re.Match[str], tool: Tool) -> Source | None:
        """An input is named after the column that it is compared with."""
        before = found.string[: found.start(str(found.lastgroup))]
        before = re.sub(r"(?i)\b(?:not|in|i?like|between|and|[\d.]+)\b|'[^']*'", "", before)
        path: Path = ["value", *re.findall(r"\w+", before.replace("LIMIT", "limit"))[-1:]]
        if found["text"]:
            return _as("sql", partial(self._source_of, found["text"].replace("''", "'"), path, tool))
        number = float(found["number"]) if "." in found["number"] else int(found["number"])
        if not self._is_typed(number) and (number <= 1 or path[-1] == "limit"):
            return None
        source = self._source_of(number, path, tool, found.start())
        return source and source | {"form": "id" if source.get("form") == "text" else "number"}

    def _spelt_values(self) -> Iterator[tuple[str, Finder]]:
        inputs = [each for each in self._recipe.inputs if each.kind == "value"]
        defaults = [each.default for each in inputs]
        values: list[tuple[Any, Finder]] = [(each.default, {"input": each.name}.copy) for each in inputs]
        for step, given in self._latest_first():
            values += [(value, partial(self._result, step, path, is_prose=True)) for path, value in given.news]
        for value, find in (pair for pair in values if defaults.count(pair[0]) < 2):
            for form in _WORD_FORMS if isinstance(value, str) else _NUMBER_FORMS:
                if len(words := written(value, form)) >= 3 or form != "text":
                    yield words, partial(_as, form, find)

    def _is_typed(self, value: Any) -> bool:
        return self._typed.holds(value) or (is_id(str(value)) and self._ever_typed.holds(value))

    def _is_sole(self, step: int, path: Path) -> bool:
        return all(len(at(self._given[step].result, path[:depth])) == 1 for depth in depths_of(path))

    def _latest_first(self) -> list[tuple[int, Given]]:
        return list(enumerate(self._given))[::-1]

    def _input(self, default: Any, path: Path, kind: Any = "value", beside: object = None) -> str:
        """The same words are one input wherever they go. The same number may be chance, or be typed twice."""
        is_repeated = kind == "value" and as_number(default) is not None and self._times_typed(default) != 1
        beside = (None if isinstance(default, str) else last_name(path), beside if is_repeated else None)
        for each in self._recipe.inputs:
            if (each.default, each.kind, self._beside.get(each.name)) == (default, kind, beside):
                return each.name
        self._recipe.inputs.append(added := Input(name=self._name_for(path), default=default, kind=kind))
        self._beside[added.name] = beside
        return added.name

    def _input_like(self, value: Any, path: Path) -> str:
        alike = (each for each in self._recipe.inputs if as_words(str(each.default)) == as_words(str(value)))
        return next((each.name for each in alike if each.kind == "value"), None) or self._input(value, path)

    def _times_typed(self, number: Any) -> int:
        plain = re.sub(r"(?<=\d),(?=\d{3})", "", self._typed.raw)
        return sum(as_number(word) == as_number(number) for word in re.findall(r"(?a)\w+(?:[.-]\w+)*", plain))

    def _name_for(self, path: Path) -> str:
        return unused(last_name(path), [each.name for each in self._recipe.inputs], "{}_{}")


def _as(form: str, find: Finder) -> Source | None:
    return (source := find()) and source | {"form": form}


def _is_sql(path: Path, tool: Tool) -> bool:
    return tool.is_builtin and path == ["sql"]


def _is_filled(path: Path, wires: Sequence[Binding]) -> bool:
    return any(not each.span and each.at == path[: len(each.at)] for each in wires)


def _places_of(words: str, text: str) -> Iterator[tuple[int, int]]:
    """Not inside a longer word, number or date, nor as the number of a list's item."""
    pattern = rf"(?a)(?<!\w)(?<!\d[-.,:/]){re.escape(words)}(?![^\WT]|T\D|[-.,:/]\d)"
    for found in re.finditer(pattern, text) if words in text else ():
        if not re.fullmatch(r"\n\d+[.)]", f"\n{text}"[found.start() : found.end() + 2]):
            yield found.span()
