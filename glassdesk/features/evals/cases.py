"""Reads the cases of `glassdesk eval`, judges a run by one, and makes one of a chat. See docs/evals.md."""

import json
import re
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from glassdesk.core.arguments import as_number, as_words
from glassdesk.core.builtin_servers import DESK
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.plain_problems import advice_for_fault
from glassdesk.core.steps import Step
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import MESSAGE_LIMIT
from glassdesk.store.records import RunRecord, turns_of
from glassdesk.text.periods import period_of
from glassdesk.text.value_finder import ValueFinder

Message = Annotated[str, Field(pattern=r"\S", max_length=MESSAGE_LIMIT - 1)]

_RELATIVE_DATE = re.compile(r"\{(day|month|year)([-+][0-9]{1,3})?\}")


class ExpectedCall(BaseModel, extra="forbid"):
    server: str | None = None
    tool: str
    arguments: dict[str, Any] = {}

    def is_met_by(self, step: Step, today: date) -> bool:
        is_the_tool = self.tool == step.tool and self.server in (None, step.server)
        return is_the_tool and _matches(self.arguments, step.arguments, today)


class EvalCase(BaseModel, extra="forbid"):
    before: list[Message] = []
    message: Message
    calls: list[ExpectedCall] | None = None
    may_call: list[str] = []
    facts: list[str | list[str]] = []  # A list holds the spellings of one fact, of which any will do.

    def faults_of(self, run: RunReport, today: date) -> list[str]:
        """Lists the ways in which a run falls short of this case. It has passed if there are none."""
        faults = []
        if run.status != "done":
            faults.append(run.error or _("The run needed a person, so it was stopped."))
        if self.calls is not None:
            steps = [step for step in run.steps if step.kind == "tool" and not step.parent_id]
            faults += self._faults_of_calls(steps, today)
        answer = ValueFinder(run.answer, is_typed=True)
        for fact in self.facts:
            spellings = [fact] if isinstance(fact, str) else fact
            if not any(_states_fact(answer, spelling, today) for spelling in spellings):
                faults.append(_("The answer lacks: %(fact)s", fact=" / ".join(spellings)))
        return faults

    def _faults_of_calls(self, steps: list[Step], today: date) -> list[str]:
        """Matches the expected calls with the steps, in any order.

        The most exact are matched first, so that a loose one does not take another's step.
        """
        faults = []
        unmatched = list(steps)
        for call in sorted(self.calls or [], key=lambda call: -len(call.arguments)):
            step = next((step for step in unmatched if call.is_met_by(step, today)), None)
            if step is None:
                faults.append(_("Not called: %(call)s", call=_fill_in_dates(_describe_call(call), today)))
                continue
            unmatched.remove(step)
            never_reached_its_tool = step.status in ("error", "denied") and step.duration_ms is None
            if never_reached_its_tool:
                faults.append(_("Refused: %(call)s: %(cause)s", call=_describe_call(step), cause=step.result))
        extra = [step for step in unmatched if step.server != DESK and step.tool not in self.may_call]
        return faults + [_("Not expected: %(call)s", call=_describe_call(step)) for step in extra]


def read_cases(content: bytes) -> list[EvalCase]:
    """Reads the cases in a YAML file. Every value is read as text, or 007 would become 7 and "no" false."""
    try:
        document = yaml.load(content, yaml.BaseLoader)
        return TypeAdapter(Annotated[list[EvalCase], Field(min_length=1)]).validate_python(document)
    except (yaml.YAMLError, RecursionError) as error:
        raise Invalid(_("The file is not YAML: %(cause)s", cause=" ".join(str(error).split()))) from None
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise Invalid(_("The file must be a list of cases, each beginning with a dash.")) from None
        index, *fields = first["loc"]
        names = {"n": int(index) + 1, "field": ".".join(map(str, fields)) or "-", "cause": advice_for_fault(first)}
        raise Invalid(_("Case %(n)d is not valid (%(field)s: %(cause)s).", **names)) from None


def draft_case(thread: Sequence[RunRecord]) -> EvalCase:
    """Makes a case that expects what the last turn did: its calls, and the figures that it took from their results."""
    *earlier, turn = turns_of(thread)
    last = turn[-1]
    # What a regenerated answer was refused, the case must not expect.
    steps = turn[0].chosen_steps + [step for each in turn[1:] for step in each.chosen_steps if step.status != "denied"]
    steps = [step for step in steps if step.server != DESK]
    # When the case is run, a write is simulated, and so gives no figures.
    read_ids = {step.id for step in steps if not step.may_have_written}
    figures = [figure["text"] for figure in last.run.figures if figure["source"] in read_ids]
    return EvalCase.model_construct(
        before=[first.messages[0].text for first, *_again in earlier if first.run.assistant],
        message=last.messages[0].text,
        calls=[ExpectedCall(server=step.server, tool=step.tool, arguments=step.arguments) for step in steps],
        facts=list(dict.fromkeys(figures)),
    )


def write_case(case: EvalCase) -> str:
    """Writes a file of one case. An empty list of calls stays, since it says that no call is expected."""
    kept = {name: value for name, value in case.model_dump().items() if value or (name, value) == ("calls", [])}
    return yaml.safe_dump([kept], allow_unicode=True, sort_keys=False)


def _states_fact(answer: ValueFinder, spelling: str, today: date) -> bool:
    return answer.holds(_fill_in_dates(spelling, today).replace(",", "")) or answer.holds(spelling)


def _matches(expected: Any, given: Any, today: date) -> bool:
    match expected:
        case {"any": list(choices)} if len(expected) == 1:
            return any(_matches(choice, given, today) for choice in choices)
        case {"contains": list(parts)} if len(expected) == 1:
            return any(as_words(part) in as_words(given) for part in parts)
        case {"contains": part} if len(expected) == 1:
            return as_words(part) in as_words(given)
        case dict():
            return _matches_object(expected, given, today)
        case list():
            if not isinstance(given, list) or len(given) != len(expected):
                return False
            return all(_matches(each, other, today) for each, other in zip(expected, given, strict=True))
    wanted = _fill_in_dates(expected, today)
    if type(given) in (int, float):
        return as_number(wanted) == as_number(given)
    return as_words(wanted) == as_words(given)


def _matches_object(expected: dict[str, Any], given: Any, today: date) -> bool:
    if len(expected) == 1:
        # YAML reads an unquoted {month-1} as an object with one key.
        as_written = "{" + "".join(expected) + "}"
        if _RELATIVE_DATE.fullmatch(as_written):
            return _matches(as_written, given, today)
    return isinstance(given, dict) and all(_matches(each, given.get(key), today) for key, each in expected.items())


def _fill_in_dates(text: str, today: date) -> str:
    return _RELATIVE_DATE.sub(lambda found: period_of(found[1], int(found[2] or 0), today), text)


def _describe_call(call: ExpectedCall | Step) -> str:
    return f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}"
