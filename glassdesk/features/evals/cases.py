"""Cases for `glassdesk eval`: reading them, judging a run by one, and making one of a chat. See docs/evals.md."""

import json
import re
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from glassdesk.agent.desk_tools import SERVER as DESK
from glassdesk.core.arguments import as_number, as_words
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import MESSAGE_LIMIT
from glassdesk.store.records import RunRecord
from glassdesk.text.periods import period
from glassdesk.text.value_finder import ValueFinder

Message = Annotated[str, Field(pattern=r"\S", max_length=MESSAGE_LIMIT - 1)]

_RELATIVE = re.compile(r"\{(day|month|year)([-+][0-9]{1,3})?\}")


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
    facts: list[str | list[str]] = []

    def faults_of(self, run: RunReport, today: date) -> list[str]:
        faults = [run.error or _("The run needed a person, so it was stopped.")] if run.status != "done" else []
        if self.calls is not None:
            faults += self._faults_of_calls(
                [step for step in run.steps if step.kind == "tool" and not step.parent_id], today
            )
        answer = ValueFinder(run.answer, is_typed=True)
        for spellings in ([fact] if isinstance(fact, str) else fact for fact in self.facts):
            if not any(answer.holds(_dated(each, today).replace(",", "")) or answer.holds(each) for each in spellings):
                faults.append(_("The answer lacks: %(fact)s", fact=" / ".join(spellings)))
        return faults

    def _faults_of_calls(self, steps: list[Step], today: date) -> list[str]:
        """In any order. The most exact are matched first, so that a loose one does not take another's call."""
        faults = []
        for call in sorted(self.calls or [], key=lambda call: -len(call.arguments)):
            if step := next((step for step in steps if call.is_met_by(step, today)), None):
                steps.remove(step)
                if step.status in ("error", "denied") and step.duration_ms is None:  # it never reached its tool
                    faults.append(_("Refused: %(call)s: %(cause)s", call=_shown(step), cause=step.result))
            else:
                faults.append(_("Not called: %(call)s", call=_dated(_shown(call), today)))
        extra = [step for step in steps if step.server != DESK and step.tool not in self.may_call]
        return faults + [_("Not expected: %(call)s", call=_shown(step)) for step in extra]


def cases_in(content: bytes) -> list[EvalCase]:
    """Every value is read as text, or 007 would become 7 and "no" false."""
    try:
        return TypeAdapter(Annotated[list[EvalCase], Field(min_length=1)]).validate_python(
            yaml.load(content, yaml.BaseLoader)
        )
    except (yaml.YAMLError, RecursionError) as error:
        raise Invalid(_("The file is not YAML: %(cause)s", cause=" ".join(str(error).split()))) from None
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise Invalid(_("The file must be a list of cases, each beginning with a dash.")) from None
        place, *fields = first["loc"]
        names = {"n": int(place) + 1, "field": ".".join(map(str, fields)) or "-", "cause": first["msg"]}
        raise Invalid(_("Case %(n)d is not valid (%(field)s: %(cause)s).", **names)) from None


def as_case(thread: Sequence[RunRecord]) -> str:
    """It expects what the last run did: its calls, and the figures that its answer took from their results."""
    *earlier, last = thread
    made = [step for step in last.tool_steps if step.message_id != last.messages[0].id and step.server != DESK]
    reads = {step.id for step in made if not step.may_have_written}  # a write will be simulated, and give no figures
    case = {
        "before": [record.messages[0].text for record in earlier if record.run.assistant],
        "message": last.messages[0].text,
        "calls": [{"server": step.server, "tool": step.tool, "arguments": step.arguments} for step in made],
        "facts": list(dict.fromkeys(figure["text"] for figure in last.run.figures if figure["source"] in reads)),
    }
    kept = {name: value for name, value in case.items() if value or name == "calls"}
    return yaml.safe_dump([kept], allow_unicode=True, sort_keys=False)


def _matches(expected: Any, given: Any, today: date) -> bool:
    match expected:
        case {"any": list(choices)} if len(expected) == 1:
            return any(_matches(choice, given, today) for choice in choices)
        case {"contains": parts} if len(expected) == 1:
            return any(as_words(part) in as_words(given) for part in (parts if isinstance(parts, list) else [parts]))
        case dict() if len(expected) == 1 and _RELATIVE.fullmatch(unquoted := "{" + "".join(expected) + "}"):
            return _matches(unquoted, given, today)
        case dict():
            return isinstance(given, dict) and all(
                _matches(each, given.get(key), today) for key, each in expected.items()
            )
        case list():
            is_alike = isinstance(given, list) and len(given) == len(expected)
            return is_alike and all(_matches(each, other, today) for each, other in zip(expected, given, strict=True))
    wanted = _dated(expected, today)
    return as_number(wanted) == as_number(given) if type(given) in (int, float) else as_words(wanted) == as_words(given)


def _dated(text: str, today: date) -> str:
    return _RELATIVE.sub(lambda found: period(found[1], int(found[2] or 0), today), text)


def _shown(call: ExpectedCall | Step) -> str:
    return f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}"
