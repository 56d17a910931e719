"""Fills in the form of a new or a stored schedule, and reads what was entered in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.core.controls import validate_as
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, label
from glassdesk.features.routines.work import Runnable, Work
from glassdesk.features.schedules import periods
from glassdesk.features.schedules.descriptions import Schedule
from glassdesk.features.schedules.drafts import Draft
from glassdesk.features.schedules.newest_files import list_file_inputs, takes_a_list
from glassdesk.features.schedules.options import Options, ReportCondition
from glassdesk.runtime.sessions import MESSAGE_LIMIT
from glassdesk.web.forms import values_from


@dataclass(frozen=True)
class FileField:
    name: str
    label: str
    pattern: str
    may_repeat: bool


@dataclass(frozen=True)
class WorkForm:
    """This is the part of the form that says what to run. For a message there is no runnable."""

    runnable: Runnable | None
    stored: Schedule | None
    options: Options
    today: date

    @property
    def schema(self) -> dict[str, Any]:
        """Returns the schema of the inputs that are no files, with the stored values or with periods in words."""
        if not self.runnable:
            return {"properties": {}}
        form = self.runnable.form
        values = self.stored.work.inputs if self.stored else periods.find_moving_words(form, {}, self.today)
        files = [field.name for field in self.file_fields]
        fields = {name: dict(field) for name, field in form["properties"].items() if name not in files}
        for name in fields.keys() & values.keys():
            fields[name]["default"] = values[name]
        return form | {"properties": fields}

    @property
    def has_periods(self) -> bool:
        return any(field.get("format") == "period" for field in self.schema["properties"].values())

    @property
    def file_fields(self) -> list[FileField]:
        stored = {file.input: file for file in self.options.files}
        if not self.runnable:
            fields = [FileField(name, _("File"), file.pattern, file.may_repeat) for name, file in stored.items()]
            return fields or [FileField("0", _("File"), "", False)]
        fields = []
        for name in list_file_inputs(self.runnable.form):
            schema = self.runnable.form["properties"][name]
            given = self.stored.work.inputs if self.stored else {}
            value = given.get(name, schema.get("default")) or ""
            if name in stored:
                fields.append(FileField(name, label(name), stored[name].pattern, stored[name].may_repeat))
            elif isinstance(value, str):  # A list of several documents is an input like any other.
                fields.append(FileField(name, label(name), value, False))
        return fields

    def read(self, fields: dict[str, str], entries: Iterable[tuple[str, object]]) -> Draft:
        patterns = {}
        may_repeat = []
        for number, field in enumerate(self.file_fields):
            if f"file{number}" in fields:
                patterns[field.name] = fields[f"file{number}"]
            if field.name in patterns and f"repeat{number}" in fields:
                may_repeat.append(patterns[field.name])
        condition = _read_condition(fields)
        if not self.runnable:
            return Draft(self._read_message(fields), condition, list(patterns.values()), may_repeat)
        inputs = values_from(self.schema, entries) | self._as_inputs(patterns)
        work = self.runnable.work(self._without_untouched(inputs))
        return Draft(work, condition, [], may_repeat, "keep_periods" in fields)

    def _read_message(self, fields: dict[str, str]) -> Work:
        prompt = fields.get("prompt", "")
        if not prompt or len(prompt) >= MESSAGE_LIMIT:
            raise Invalid(_("Write a message of under 100,000 characters."))
        assistant = fields.get("assistant")
        if self.stored and self.stored.work.assistant is None and assistant == DEFAULT_ASSISTANT:
            assistant = None
        return Work(kind="prompt", target=prompt, assistant=assistant)

    def _as_inputs(self, patterns: dict[str, str]) -> Arguments:
        assert self.runnable
        schemas = self.runnable.form["properties"]
        stored = {file.input: file.pattern for file in self.options.files}
        inputs: Arguments = dict(patterns)
        for name, pattern in patterns.items():
            if takes_a_list(schemas[name]) and pattern != stored.get(name):
                inputs[name] = [pattern]
        return inputs

    def _without_untouched(self, inputs: Arguments) -> Arguments:
        """Leaves out the defaults that a stored schedule never named, so that its standing approval does not lapse."""
        if not self.stored or not self.runnable:
            return inputs
        schemas = self.runnable.form["properties"]
        named = [*self.stored.work.inputs, *(file.input for file in self.options.files)]
        return {name: value for name, value in inputs.items() if name in named or value != schemas[name].get("default")}


def suggest_patterns(names: Iterable[str]) -> list[str]:
    """Offers each file's name with its numbers left open, and then as it is."""
    names = list(names)
    patterns = [re.sub(r"\d+(?:[-_. ]\d+)*", "*", name) for name in names]
    return list(dict.fromkeys([*patterns, *names]))


def read_times(fields: dict[str, str]) -> tuple[str | None, datetime | None]:
    """Returns the cron expression that the form's choices stand for, or else their single time."""
    days = {
        "day": "* * *",
        "workday": "* * 1-5",
        "week": f"* * {fields.get('weekday')}",
        "month": f"{fields.get('day')} * *",
    }
    repeat = fields.get("repeat", "")
    if repeat != "once" and repeat not in days:
        return fields.get("cron", "?"), None
    time = re.fullmatch(r"0?(\d+):0?(\d+)", fields.get("time", ""))
    if not time:
        raise Invalid(_("Give a time, such as 08:00."))
    hour, minute = time.groups()
    if repeat in days:
        return f"{minute} {hour} {days[repeat]}", None
    try:
        return None, datetime.fromisoformat(f"{fields.get('date')}T{hour:0>2}:{minute:0>2}")
    except ValueError:
        raise Invalid(_("Choose the day on which it is to run.")) from None


def choices_of(schedule: Schedule | None) -> dict[str, str]:
    """Returns the form's choices that stand for the schedule's times."""
    choices = {"repeat": "week", "weekday": "1", "day": "1", "time": "08:00", "date": "", "cron": ""}
    if schedule is None:
        return choices
    if schedule.at:
        return choices | {"repeat": "once", "date": f"{schedule.at:%Y-%m-%d}", "time": f"{schedule.at:%H:%M}"}
    known = {"* * *": {"repeat": "day"}, "* * 1-5": {"repeat": "workday"}}
    known |= {f"* * {number}": {"repeat": "week", "weekday": number} for number, _name in list_weekdays()}
    known |= {f"{day} * *": {"repeat": "month", "day": str(day)} for day in [*range(1, 29), "L"]}
    minute, hour, days = schedule.cron.split(" ", 2)
    if days in known and (minute + hour).isdecimal():
        return choices | known[days] | {"time": f"{hour:0>2}:{minute:0>2}", "cron": schedule.cron}
    return choices | {"repeat": "cron", "cron": schedule.cron}


def describe_times(schedule: Schedule) -> str:
    """Puts the schedule's times into words, if the form's choices could have made them."""
    choices = choices_of(schedule)
    if choices["repeat"] == "cron":
        return schedule.cron
    words = {
        "once": _("Once, on %(day)s", day=choices["date"]),
        "day": _("Every day"),
        "workday": _("Monday to Friday"),
        "week": _("Every %(day)s", day=dict(list_weekdays())[choices["weekday"]]),
        "month": _("On each month's last day"),
    }
    if choices["day"] != "L":
        words["month"] = _("On day %(n)d of each month", n=int(choices["day"]))
    return f"{words[choices['repeat']]}, {choices['time']}"


def list_weekdays() -> list[tuple[str, str]]:
    """Lists each day with its number in cron, where Sunday is 0."""
    names = [_("Monday"), _("Tuesday"), _("Wednesday"), _("Thursday"), _("Friday"), _("Saturday"), _("Sunday")]
    return [(str(number % 7), name) for number, name in enumerate(names, 1)]


def _read_condition(fields: dict[str, str]) -> ReportCondition | None:
    kind = fields.get("report", "always")
    if kind == "always":
        return None
    text = fields.get("condition", "") if kind == "words" else ""
    return validate_as(ReportCondition, {"kind": kind, "text": text})
