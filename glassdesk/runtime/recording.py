"""Makes a recipe of a run, by looking for where each of its values came from. No model is asked."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any

from glassdesk.core.arguments import as_number, properties_of
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.periods import periods_in, span_of
from glassdesk.core.recipes import Form, Input, Path, Planned, Recipe, Wire, at, leaves_in, spellings_of, written
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import Arguments, Tool, short_id
from glassdesk.core.uploads import unused
from glassdesk.core.wording import Wording
from glassdesk.store.pins import version_of
from glassdesk.store.records import Record
from glassdesk.store.tables import StepRow

MAX_VALUES = 2000  # of one result, or of one call

# Words are put only into these, since any other text may be a query or a command.
PROSE = re.compile("(?i)body|subject|title|markdown|text|message|description|notes?|comment|summary")
_SQL_TEXT = re.compile("'((?:[^']|'')+)'")
_WORD_FORMS: tuple[Form, ...] = ("text",)
_NUMBER_FORMS: tuple[Form, ...] = ("money", "grouped", "number")

Source = dict[str, Any]  # the fields of a wire that say where its value comes from, and how it is written


def steps_to_record(thread: Sequence[Record]) -> list[StepRow]:
    """The last run's calls that worked, after the earlier reads whose results they took by id."""
    worked = [step for each in thread for step in each.tool_steps if step.status in SUCCEEDED and step.server != "desk"]
    kept = [step for step in worked if step.run_id == thread[-1].run.id]
    if not kept:
        raise Invalid(_("This answer has no tool call that worked, so there is nothing to save."))
    for step in reversed(worked[: -len(kept)]):
        said = "".join(f"{each.arguments}{each.result}" for each in kept)
        kept = [step, *kept] if short_id(step.id) in said and not step.may_have_written else kept
    return kept


@dataclass
class Recording:
    thread: Sequence[Record]
    _recipe: Recipe = field(default_factory=lambda: Recipe(steps=[]))
    _ids: dict[str, Source] = field(default_factory=dict)
    _results: list[tuple[Any, Source]] = field(default_factory=list)  # the latest step's first

    def __post_init__(self) -> None:
        # A message may only answer the assistant's question on the one before.
        asked = [*(each for each in self.thread[-2:-1] if not each.tool_steps), self.thread[-1]]
        self._typed = Wording("\n".join(each.messages[0].text for each in asked), is_typed=True)
        written_out = [each for each in self._typed.values if isinstance(each, str)]
        self._dates: dict[str, tuple[str, Form]] = {}
        for period in [*periods_in(self._typed.raw, day := asked[-1].day), *sorted(written_out, key=len, reverse=True)]:
            for form, text in spellings_of(*span).items() if (span := span_of(period, day)) else ():
                self._dates.setdefault(text, (period, form))

    def recipe(self) -> Recipe:
        return self._recipe

    def add(self, step: StepRow, exact: Arguments, tool: Tool) -> None:
        wires, place = list[Wire](), len(self._recipe.steps)
        for path, value in islice(leaves_in(step.arguments), MAX_VALUES):
            if (real := at(exact, path)) != value:  # masked: it is asked for each time, and never stored
                hidden = Input(
                    name=self._name_for(path), default=0 if isinstance(real, int | float) else "", kind="secret"
                )
                self._recipe.inputs.append(hidden)
                wires.append(Wire(at=path, input=hidden.name))
            elif source := self._source_of(value, path, tool):
                wires.append(Wire(at=path, **source))
            elif isinstance(value, str):
                wires += self._wires_within(value, path, tool)
        planned = Planned(server=step.server, tool=step.tool, version=version_of(tool), arguments=step.arguments)
        self._recipe.steps.append(planned.model_copy(update={"wires": wires}))
        self._ids[short_id(step.id)] = {"step": place, "form": "text"}
        self._results[:0] = [(value, {"step": place, "path": path}) for path, value in _news_of(step)]

    def _source_of(self, value: Any, path: Path, tool: Tool) -> Source | None:
        if value in self._ids:
            return self._ids[value]
        if str(value) in self._dates:
            return self._period(str(value), path)
        if self._typed.holds(value):
            return {"input": self._input(value, path)}
        schema = properties_of(tool.schema).get(str(path[0]))
        if isinstance(schema, dict) and value in (schema.get("default"), *schema.get("enum", ())):
            return None
        same = [source for each, source in self._results if _is_same(each, value)]
        found = next((source for source in same if source["path"][-1:] == path[-1:]), next(iter(same), None))
        return found and found | {"form": "text" if isinstance(value, str) else "same"}

    def _wires_within(self, text: str, path: Path, tool: Tool) -> list[Wire]:
        wires: list[Wire] = []

        def is_free(start: int, end: int) -> bool:
            return not any(each.span and start < each.span[1] and each.span[0] < end for each in wires)

        def wire(words: str, source: Source | None = None) -> None:
            for span in filter(lambda span: is_free(*span), _places_of(words, text)):
                wires.append(Wire(at=path, span=span, **(source or self._period(words, ["period"]))))

        for id, source in self._ids.items():
            wire(id, source)
        for words in sorted(self._dates, key=len, reverse=True):
            wire(words)
        if tool.is_builtin and path == ["sql"]:
            wires += self._wires_in_sql([each for each in _SQL_TEXT.finditer(text) if is_free(*each.span(1))], tool)
        elif PROSE.fullmatch(_last_name(path)):
            for words, source in sorted(self._spelt_values(), key=lambda pair: -len(pair[0])):
                wire(words, source)
        return sorted(wires, key=lambda each: each.span or (0, 0))

    def _wires_in_sql(self, texts: Sequence[re.Match[str]], tool: Tool) -> Iterator[Wire]:
        """An input is named after the column that it is compared with."""
        for found in texts:
            before = re.sub(r"(?i)\b(?:not|in|i?like)\b|'[^']*'", "", found.string[: found.start()])
            if source := self._source_of(
                found[1].replace("''", "'"), ["value", *re.findall(r"\w+", before)[-1:]], tool
            ):
                yield Wire(at=["sql"], span=found.span(1), **source | {"form": "sql"})

    def _spelt_values(self) -> Iterator[tuple[str, Source]]:
        inputs = [(each.default, {"input": each.name}) for each in self._recipe.inputs if each.kind == "value"]
        for value, source in [*inputs, *self._results]:
            for form in _WORD_FORMS if isinstance(value, str) else _NUMBER_FORMS:
                if len(words := written(value, form)) >= 3 or form != "text":
                    yield words, source | {"form": form}

    def _period(self, text: str, path: Path) -> Source:
        period, form = self._dates[text]
        return {"input": self._input(period, path, "period"), "form": form}

    def _input(self, default: Any, path: Path, kind: Any = "value") -> str:
        """The same words are one input wherever they go. The same number may be chance."""
        for each in self._recipe.inputs:
            if (each.default, each.kind) == (default, kind) and (isinstance(default, str) or each.name == path[-1]):
                return each.name
        self._recipe.inputs.append(Input(name=self._name_for(path), default=default, kind=kind))
        return self._recipe.inputs[-1].name

    def _name_for(self, path: Path) -> str:
        return unused(_last_name(path), [each.name for each in self._recipe.inputs], "{}_{}")


def _news_of(step: StepRow) -> list[tuple[Path, Any]]:
    """What a result repeats of its arguments did not come from it."""
    result: Any = step.result
    with suppress(ValueError, RecursionError):
        result = json.loads(result or "", parse_float=Decimal)
    sent = [value for _path, value in islice(leaves_in(step.arguments), MAX_VALUES)]
    found = islice(leaves_in(result), MAX_VALUES)
    return [(path, value) for path, value in found if value not in sent and path != ["row_count"]]


def _is_same(found: Any, value: Any) -> bool:
    return bool(found == value) if isinstance(found, str) else as_number(value) == found


def _places_of(words: str, text: str) -> Iterator[tuple[int, int]]:
    """Not inside a longer word, number or date, nor as the number of a list's item."""
    pattern = rf"(?a)(?<!\w)(?<!\d[-.,:/]){re.escape(words)}(?![^\WT]|T\D|[-.,:/]\d)"
    for found in re.finditer(pattern, text) if words in text else ():
        if not re.fullmatch(r"\n\d+[.)]", f"\n{text}"[found.start() : found.end() + 2]):
            yield found.span()


def _last_name(path: Path) -> str:
    return next(key for key in reversed(path) if isinstance(key, str))
