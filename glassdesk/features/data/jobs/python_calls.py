"""Gives running code its function `call`, and passes each call to the server, which takes it through the gate.

Monty is driven from one pause to the next. Its asynchronous pool has threads that can abort Python as it shuts down.
"""

import json
from collections import deque
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from typing import Any

import pydantic_monty as monty

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.toolbox.jobs.asking import ask_server

MAX_CALLS = 5000
MAX_AT_ONCE = 8
MAX_ARGUMENTS_LENGTH = 100_000
MAX_NAME_LENGTH = 300
# A call pauses the code to look up the name, to begin and to end.
MAX_PAUSES = MAX_CALLS * 4


def call() -> None:
    """Stands for the function in the code. `Calls` answers in its place."""


class Calls:
    """These are the calls of one piece of code. `parse` makes a value of a result's text."""

    def __init__(self, parse: Callable[[str], Any]) -> None:
        self._parse = parse
        self._count = 0
        self._unsent: deque[dict[str, Any]] = deque()
        self._under_way = 0
        self._has_failure = False

    def run(self, session: monty.MontySession, code: str, **options: Any) -> Any:
        """Runs the code to its end, and returns its value."""
        paused = session.feed_start(code, external_lookup={"call": call}, **options)
        while not isinstance(paused, monty.MontyComplete):
            if isinstance(paused, monty.FutureSnapshot):
                paused = paused.resume(self._wait_for_any(paused.pending_call_ids))
            elif isinstance(paused, monty.FunctionSnapshot) and paused.function_name == "call":
                self._add(paused)
                paused = paused.resume({"future": ...})
            else:
                paused = paused.resume_auto()
        # After a failure, `gather` leaves its other calls behind.
        if (self._unsent or self._under_way) and not self._has_failure:
            raise Invalid(_("The code did not wait for one of its calls: put await before it."))
        return paused.output

    def _add(self, paused: monty.FunctionSnapshot) -> None:
        self._count += 1
        if self._count > MAX_CALLS:
            raise TooLarge(_("The code was stopped: it may make %(n)d calls.", n=MAX_CALLS))
        match paused.args:
            case (str(tool),) if len(tool) <= MAX_NAME_LENGTH:
                self._unsent.append({"id": paused.call_id, "tool": tool, "arguments": _as_json(paused.kwargs)})
            case _:
                raise _wrong_use()

    def _wait_for_any(self, awaited: list[int]) -> dict[int, monty.ExternalSettledResult]:
        results: dict[int, monty.ExternalSettledResult] = {}
        while not results:
            room = min(MAX_AT_ONCE - self._under_way, len(self._unsent))
            answers = ask_server([self._unsent.popleft() for _place in range(room)])
            self._under_way += room - len(answers)
            for answer in answers:
                self._has_failure |= "error" in answer
                if answer["id"] in awaited:
                    results[answer["id"]] = self._as_result(answer)
        return results

    def _as_result(self, answer: dict[str, Any]) -> monty.ExternalSettledResult:
        if "error" in answer:
            return {"exception": RuntimeError(answer["error"])}
        return {"return_value": self._parse(answer["text"])}


def _as_json(arguments: dict[str, Any]) -> Any:
    """Returns the arguments as JSON has them. They are measured as they are written, since parts may be shared."""
    pieces = []
    length = 0
    try:
        for piece in json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_as_plain).iterencode(arguments):
            pieces.append(piece)
            length += len(piece)
            if length > MAX_ARGUMENTS_LENGTH:
                names = {"name": "call(…)", "n": MAX_ARGUMENTS_LENGTH}
                raise TooLarge(_("%(name)s is longer than %(n)d characters", **names))
        return json.loads("".join(pieces))
    except (TypeError, ValueError, RecursionError):
        raise _wrong_use() from None


def _as_plain(value: Any) -> Any:
    """Writes a date as text, and a Decimal as a number, or as text if a number would lose digits."""
    if isinstance(value, date | time):
        return value.isoformat()
    if not isinstance(value, Decimal):
        raise TypeError
    if Decimal(repr(float(value))) == value:
        return float(value)
    return str(value)


def _wrong_use() -> Invalid:
    return Invalid(_('Write a call as await call("SERVER__TOOL", name=value), with values that JSON can hold.'))
