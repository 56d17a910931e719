"""Ties what a recipe cannot account for to the results that the model had before it.

A value is accounted for if a person typed it, or if a wire brings it anew. Any other figure or record is the model's
own, and is only known to be right while those results are what they were.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice
from typing import Any

from glassdesk.core.arguments import Path, as_number, leaves_in, properties_of
from glassdesk.core.doubts import digest_of_doubt, doubts_in
from glassdesk.core.tools import UPLOADS
from glassdesk.features.routines.plan import Basis, Binding, PlannedCall, RoutinePlan, Tie, at, is_id, is_prose, marked
from glassdesk.features.routines.recording.chat import RecordedChat, Tools
from glassdesk.features.routines.recording.steps import brings_facts, steps_that_worked
from glassdesk.features.routines.values import paging
from glassdesk.features.routines.values.calendar import months_named, ties_to_the_calendar
from glassdesk.features.routines.values.figures import (
    figures_in,
    figures_in_prose,
    is_precise,
    spelt_numbers_in,
    without_commas,
)
from glassdesk.features.routines.values.prose import (
    has_a_condition,
    is_a_length_of_ranking,
    is_in_a_known_language,
    is_used_as_typed,
    only_lists_figures,
)
from glassdesk.features.routines.values.results import MAX_VALUES, Given, depths_of, is_key, names_for
from glassdesk.features.routines.values.states import (
    could_give_one,
    fields_in_common,
    is_sum_of_its_column,
    may_be_worked_out,
    wire_to,
)
from glassdesk.features.routines.values.ties import Seen, digest_for
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder

SHOWN_LENGTH = 60


def account_for(recipe: RoutinePlan, tools: Tools, chat: RecordedChat | None, draft: RoutinePlan) -> RoutinePlan:
    """Gives each step its basis. `draft` has all wires: a value whose wire the owner has cut is their own constant.

    Without the chat no result can be shown to be what it was, so whatever is tied to one stops the routine.
    """
    accounting = _Accounting(recipe, tools, chat, draft)
    steps = [step.model_copy(update={"basis": accounting.basis_of(place)}) for place, step in enumerate(recipe.steps)]
    return RoutinePlan(steps=steps, inputs=recipe.inputs)


@dataclass
class _Accounting:
    recipe: RoutinePlan
    tools: Tools
    chat: RecordedChat | None
    draft: RoutinePlan

    def basis_of(self, place: int) -> Basis:
        ties: dict[str, Tie] = {}
        for tie in (
            *self._of_own_values(place),
            *self._of_wires(place),
            *self._of_comparisons(place),
            *self._of_dates(place),
            *self._of_cells(place),
            *self._of_whole_lists(place),
            *self._of_words(place),
            *self._of_condition(place),
        ):
            ties.setdefault(tie.model_dump_json(exclude={"what"}), tie)
        doubts = doubts_in(self.recipe.steps[place].server, self.chat.seen[place].value) if self.chat else []
        return Basis(
            ties=[self._with_digest(tie) for tie in ties.values()],
            more=self._signs_of_more(place),
            doubts=list(map(digest_of_doubt, doubts)),
        )

    @cached_property
    def _typed(self) -> ValueFinder:
        if self.chat:
            return ValueFinder("\n".join(each.messages[0].text for each in self.chat.thread), is_typed=True)
        return ValueFinder("\n".join(str(each.default) for each in self.recipe.inputs), is_typed=True)

    @cached_property
    def _given(self) -> list[Given]:
        return [Given(step.arguments, step.result or "") for step in self.chat.steps] if self.chat else []

    @cached_property
    def _texts(self) -> list[ValueFinder]:
        return [ValueFinder(given.text) for given in self._given]

    def _is_write(self, step: PlannedCall) -> bool:
        return self.tools[step.server, step.tool].effect == "write"

    def _facts_before(self, place: int) -> list[int]:
        return [each for each in range(place) if brings_facts(self.recipe.steps[each])]

    def _reads_before(self, place: int) -> list[int]:
        return [each for each in self._facts_before(place) if not self._is_write(self.recipe.steps[each])]

    def _own_values(self, step: PlannedCall) -> list[tuple[Path, Any]]:
        """Gives what is left of the arguments without the wired parts, the typed values and the tool's defaults."""
        schemas = properties_of(self.tools[step.server, step.tool].schema)
        defaults = {name: schema.get("default") for name, schema in schemas.items() if isinstance(schema, dict)}
        left = islice(leaves_in(marked(step, lambda _wire: "‹›")), MAX_VALUES)
        return [
            (path, value)
            for path, value in left
            if any(sign.isalnum() for sign in str(value))
            and value != defaults.get(str(path[0]))
            and not self._typed.holds(value)
        ]

    def _of_own_values(self, place: int) -> Iterator[Tie]:
        step = self.draft.steps[place]
        own = self._own_values(step)
        is_retyping = step.server == "sandbox" and not _has_wire_from_a_result(step)
        texts = []
        for path, value in own:
            if is_prose(path) or is_retyping or self._is_write(step):
                yield from self._of_statement(place, path, value)
                texts += [value] if isinstance(value, str) and as_number(value) is None else []
            elif not (paging.is_position(path) or paging.is_size(path)):
                yield from self._of_question(place, value)
        if texts:
            yield from self._of_names(place, texts)
        if self.chat and self._is_a_conclusion(place) and (own or self._is_write(step)):
            for read in self._reads_before(place):
                if own or self.draft.steps[read].server != UPLOADS:
                    yield Tie(view="verdict", source=Binding(at=[], step=read), what=_shown(own[-1][1]) if own else "")

    def _of_statement(self, place: int, path: Path, value: Any) -> Iterator[Tie]:
        """Ties a value that is written somewhere, or that people will read."""
        find_figures = figures_in_prose if is_prose(path) else figures_in
        for figure in self._typed_by_chance(place, str(value)) if is_prose(path) else ():
            yield from self._of_sum(place, figure)
        for figure in find_figures(str(value), self._typed):
            if is_prose(path) and self._is_at_most_a_length(place, figure, str(value)):
                for read in self._reads_before(place):
                    yield Tie(view="lengths", source=Binding(at=[], step=read))
                continue
            copies = list(self._of_copy(place, figure))
            yield from copies
            if is_prose(path) or not is_id(figure):
                yield from self._of_sum(place, figure)
            if not copies and len(figure) >= 3 and self._results_left_out.holds(without_commas(figure)):
                yield Tie(view="lost", source=Binding(at=[]), what=_shown(figure))

    def _is_at_most_a_length(self, place: int, figure: str, text: str) -> bool:
        """Tells of "Top 5" after a read that asked for 5, and of a "one" that no result can have given."""
        reads = [self._given[read] for read in self._reads_before(place)] if self.chat else []
        if not reads or any(isinstance(read.result, str) for read in reads):
            return False
        if figure == "1" and figure not in figures_in(text, ValueFinder("")):
            return not any(could_give_one(read.result) for read in reads)
        return is_a_length_of_ranking(figure, text) and any(read.sent.holds(figure) for read in reads)

    def _typed_by_chance(self, place: int, text: str) -> Iterator[str]:
        """Gives the figures that the message has in another sense, and that may be a count or a sum of a result."""
        results = [self._given[read].result for read in self._reads_before(place)] if self.chat else []
        spelt_in_message = spelt_numbers_in(self._typed.raw)
        for figure in figures_in(text, ValueFinder("")) + sorted(spelt_numbers_in(text) - spelt_in_message):
            number = as_number(without_commas(figure))
            if number is None or not self._typed.holds(str(number)) or is_used_as_typed(figure, text, self._typed.raw):
                continue
            if any(may_be_worked_out(number, result) for result in results):
                yield figure

    def _of_question(self, place: int, value: Any) -> Iterator[Tie]:
        """Ties an argument of a read, such as a query, whose small and round numbers say nothing of any result."""
        is_sql = self.draft.steps[place].server == "data"
        for figure in figures_in(value, self._typed):
            may_be_a_column = is_sql and figure.isidentifier() and f"'{figure}'" not in str(value)
            if len(figure) >= 3 and not may_be_a_column:
                yield from self._of_copy(place, figure)
            if is_precise(figure) and self._reads_before(place):
                yield from self._of_sum(place, figure)

    def _of_copy(self, place: int, figure: str) -> Iterator[Tie]:
        """Ties a figure to each result in which it stood."""
        if self.chat:
            for step in self._facts_before(place):
                if self._texts[step].holds(without_commas(figure)):
                    yield Tie(view="whole", source=Binding(at=[], step=step), what=_shown(figure))

    def _of_sum(self, place: int, figure: str) -> Iterator[Tie]:
        """Ties a figure to all from which the model may have worked it out."""
        reads = self._reads_before(place)
        for read in reads:
            yield Tie(view="whole", source=Binding(at=[], step=read), what=_shown(figure))
        for each in self.recipe.inputs:
            if each.kind == "value" and as_number(each.default) is not None:
                yield Tie(view="value", source=Binding(at=[], input=each.name), what=_shown(figure))
        if not reads and any(not step.may_have_written for step in self._steps_left_out):
            yield Tie(view="lost", source=Binding(at=[]), what=_shown(figure))

    @cached_property
    def _steps_left_out(self) -> list[StepRow]:
        """Gives the chat's calls whose results the model had, but which are no part of the routine."""
        if not self.chat:
            return []
        kept = {step.id for step in self.chat.steps}
        return [step for step in steps_that_worked(self.chat.thread) if brings_facts(step) and step.id not in kept]

    @cached_property
    def _results_left_out(self) -> ValueFinder:
        return ValueFinder("\n".join(step.result or "" for step in self._steps_left_out))

    def _of_names(self, place: int, texts: list[str]) -> Iterator[Tie]:
        """Ties the names of records that stand in these texts, where no wire brings them."""
        wording = ValueFinder("\n".join(texts))
        for step in self._facts_before(place) if self.chat else ():
            given = self._given[step]
            for text in filter(self._texts[step].holds, texts) if isinstance(given.result, str) else ():
                yield Tie(view="whole", source=Binding(at=[], step=step), what=_shown(text))
            for path, name in given.news if self.recipe.steps[step].tool != "open_file" else ():
                if isinstance(name, str) and len(name) >= 3 and wording.holds(name) and not self._typed.holds(name):
                    source = Binding(at=[], step=step, path=path)
                    yield Tie(view="value", source=source, what=_shown(name))
                    for depth in depths_of(path):
                        yield Tie(view="standings", source=wire_to(source, depth), what=_shown(name))

    def _is_a_conclusion(self, place: int) -> bool:
        """Tells whether a step takes nothing from the reads before it, which then served only the model's judgement."""
        step = self.draft.steps[place]
        return self._has_an_effect(step) and not self._follows_a_file(place) and not _has_wire_from_a_result(step)

    def _has_an_effect(self, step: PlannedCall) -> bool:
        return self._is_write(step) or step.server == "reports"

    def _follows_a_file(self, place: int) -> bool:
        return any(each.server in ("charts", "reports") for each in self.draft.steps[:place])

    def _of_words(self, place: int) -> Iterator[Tie]:
        """Ties the model's own words to what they can say of a result without quoting it."""
        step = self.draft.steps[place]
        words = "\n".join(str(value) for path, value in self._own_values(step) if is_prose(path))
        if not self.chat or not words or not self._has_an_effect(step):
            return
        taken = {wire.step for each in self.draft.steps for wire in each.wires}
        for read in self._reads_before(place):
            quoted = [wire for wire in self.recipe.steps[place].wires if wire.step == read and wire.path is not None]
            was_only_looked_at = read not in taken and not self._follows_a_file(place)
            if self.draft.steps[read].server == UPLOADS or not (quoted or was_only_looked_at):
                continue
            source = Binding(at=[], step=read)
            yield Tie(view="flags", source=source, quoted=quoted)
            yield Tie(view="states", source=source, quoted=quoted)
            is_on_the_whole = any(not wire.matches for wire in quoted)  # rather than on one named record
            if is_on_the_whole and not is_in_a_known_language(words):  # any of its words may be a count
                yield Tie(view="lengths", source=source)

    def _of_condition(self, place: int) -> Iterator[Tie]:
        """Ties a write that was asked for with an "if" to the reads by which the model found that to hold."""
        step = self.draft.steps[place]
        if not self.chat or not self._is_write(step):
            return
        message = (
            next(each for each in self.chat.thread if each.run.id == self.chat.steps[place].run_id).messages[0].text
        )
        for _path, value in leaves_in(step.arguments):
            if isinstance(value, str) and has_a_condition(value):  # dictated words are no condition
                message = message.replace(value.rstrip("."), "")
        if has_a_condition(message):
            for read in self._reads_before(place):
                yield Tie(view="condition", source=Binding(at=[], step=read))

    def _of_whole_lists(self, place: int) -> Iterator[Tie]:
        """A write that took all items of a list may have been meant for those with a state that all of them had."""
        step = self.recipe.steps[place]
        if not self.chat or not self._is_write(step):
            return
        for wire in step.wires:
            path = wire.path or []
            for depth in (depth for depth, matches in wire.picks.items() if not matches):
                given = self._given[wire.step or 0]
                common = fields_in_common(at(given.result, path[:depth]), self._typed)
                taken = [other.path for other in step.wires if other.step == wire.step]
                fields = [
                    field
                    for field, value in common
                    if [*path[: depth + 1], *field] not in taken
                    and not (isinstance(value, str) and given.sent.holds(value))
                ]
                if fields:
                    yield Tie(view="uniform", source=wire_to(wire, depth), fields=fields)

    def _of_cells(self, place: int) -> Iterator[Tie]:
        """A cell that was also the sum of its column may have been meant as that."""
        step = self.recipe.steps[place]
        inputs = {each.name: each.default for each in self.draft.inputs}
        for wire in step.wires:
            if wire.step is None or not wire.path or not depths_of(wire.path) or wire.form == "list":
                continue
            is_named = any(match.input for match in wire.picks.get(depths_of(wire.path)[-1], ()))
            value = at(step.arguments, wire.at)
            figure = without_commas(value[slice(*wire.span)] if wire.span else str(value))
            if is_named or is_key(wire.path) or as_number(figure) is None:
                continue
            if not self.chat or is_sum_of_its_column(wire, self.chat.seen[wire.step].value, inputs):
                yield Tie(view="sum", source=wire, what=_shown(figure))

    def _of_wires(self, place: int) -> Iterator[Tie]:
        """Ties the choice of a list's item, where the model made it and no input does."""
        step = self.recipe.steps[place]
        for wire in step.wires:
            if wire.step is None or wire.path is None:
                continue
            is_quote = wire.span is not None and is_prose(wire.at)
            for depth in depths_of(wire.path):
                chosen = [match for match in wire.picks.get(depth, ()) if not match.input]
                if chosen:
                    yield self._of_choice(wire, depth, chosen[0].field, chosen[0].value)
                elif is_quote and depth not in wire.picks:
                    yield Tie(view="standings", source=wire_to(wire, depth))
            if is_quote and self.chat and not wire.picks:
                yield from self._of_twins(wire, self._given[wire.step], wire.path)

    def _of_choice(self, wire: Binding, depth: int, key: Path, value: str) -> Tie:
        source, path = wire_to(wire, depth), wire.path or []
        if self.chat:
            items = at(self._given[wire.step or 0].result, path[:depth])
            if names := names_for(items, int(path[depth]), self._typed):
                return Tie(view="named", source=source, what=_shown(value), words=names, fields=[key])
        return Tie(view="value", source=source, what=_shown(value))

    def _of_twins(self, wire: Binding, given: Given, path: Path) -> Iterator[Tie]:
        """A number that stood in several places may have been meant as any of them."""
        value = at(given.result, path)
        if not isinstance(value, str):
            places = [place for place, each in given.news if each == value]
            if len(places) > 1:
                yield Tie(view="alike", source=Binding(at=[], step=wire.step), fields=places)

    def _of_comparisons(self, place: int) -> Iterator[Tie]:
        """The words around a text's wired numbers may say which is the greater, or that one is a gain."""
        texts: dict[str, list[Binding]] = {}
        for wire in self.recipe.steps[place].wires if self.chat else ():
            if wire.step is not None and is_prose(wire.at) and wire.form in ("number", "grouped", "money"):
                texts.setdefault(str(wire.at), []).append(wire)
        for wires in texts.values():
            if only_lists_figures(at(self.recipe.steps[place].arguments, wires[0].at), wires):
                continue
            yield Tie(view="order", source=Binding(at=[], step=max(wire.step or 0 for wire in wires)), quoted=wires)

    def _of_dates(self, place: int) -> Iterator[Tie]:
        if not self.chat:
            return
        step, names = self.draft.steps[place], {each.name for each in self.recipe.inputs}
        facts = ValueFinder("\n".join(self._given[each].text for each in self._facts_before(place)))
        for tie in ties_to_the_calendar(step, self.draft, self._typed, self.chat.thread[-1].day, facts):
            if tie.source.input is None or tie.source.input in names:
                yield tie
        texts = [str(value) for path, value in leaves_in(marked(step, lambda _wire: "‹›")) if is_prose(path)]
        for month in months_named("\n".join(texts))[:1]:  # another month's sheet may take this one's name
            for earlier in range(place):
                if self.draft.steps[earlier].tool == "open_file":
                    yield Tie(view="whole", source=Binding(at=[], step=earlier), what=month)

    def _with_digest(self, tie: Tie) -> Tie:
        if tie.view == "lost":
            return tie
        inputs = self.draft.inputs
        if self.chat:
            digest = digest_for(tie, self.chat.seen, inputs, self.chat.thread[-1].day)
        elif tie.source.input:
            digest = digest_for(tie, [], inputs, date.min)
        elif tie.view == "sum":  # it may have been, and in a list of one item it is
            only = tie.model_copy(update={"source": Binding(at=[], step=0, path=[0])})
            digest = digest_for(only, [Seen([1])], inputs, date.min)
        elif tie.view == "standings":  # an only item is the same choice whatever was recorded
            only = tie.model_copy(update={"source": Binding(at=[], step=0, path=[])})
            digest = digest_for(only, [Seen([None])], inputs, date.min)
        else:
            return tie
        return tie.model_copy(update={"digest": digest})

    def _signs_of_more(self, place: int) -> list[str]:
        """Gives those that the model saw, and stopped at all the same."""
        if not self.chat:
            return [paging.FULL_PAGE, "total"]  # these two do not prove that there is more
        places = paging.pages_to(self.recipe, place)
        pages = [(self.chat.steps[each].arguments, self.chat.seen[each].value) for each in places]
        return sorted(paging.signs_of_more(pages))


def _has_wire_from_a_result(step: PlannedCall) -> bool:
    return any(wire.step is not None for wire in step.wires)


def _shown(value: Any) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= SHOWN_LENGTH else text[:SHOWN_LENGTH] + "…"
