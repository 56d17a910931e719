"""Runs a user's code in pydantic-monty, an interpreter of its own, which has no way to files or the network.

Monty limits the code's memory, but not that of its value once it is written out: one list can hold the same long text
many times over. So the value is measured first, and in this process rather than the server's.
"""

import io
import json
import os
import signal
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import pydantic_monty as monty

from glassdesk.core import rows
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.record_lists import find_records
from glassdesk.features.data.jobs.python_calls import MAX_PAUSES, Calls

MEMORY_BYTES = 256 * 2**20
PRINTED_LENGTH = 1_000_000
MAX_DEPTH = 100
PRINTED_BESIDE_A_TABLE = 5000


def run(code: str, inputs: list[tuple[str, bool]], seconds: float) -> dict[str, str]:
    """Runs the code, leaves `out/rows` or `out/text`, and returns what is to be said beside a table.

    Each of `inputs` is a variable's name, and whether its file, `input-0` and so on, is a table.
    """
    values = {name: _read(Path(f"input-{place}"), is_table) for place, (name, is_table) in enumerate(inputs)}
    value, printed = _evaluate(code, values, seconds)
    _measure(value, 0, {})
    try:
        if value and isinstance(value, list) and all(isinstance(each, dict) for each in value):
            Path("out/rows").write_bytes(_as_table(value))
            return {"printed": _beginning_of(printed)} if printed else {}
        output = {"value": value}
        if printed:
            output["printed"] = printed
        text = json.dumps(output, ensure_ascii=False, default=str).encode(errors="replace")
    except (TypeError, ValueError) as error:
        raise Invalid(_("The last line's value cannot be written as JSON (%(cause)s).", cause=error)) from None
    if len(text) > rows.MAX_BYTES:
        raise _too_large()
    Path("out/text").write_bytes(text)
    return {}


def _read(file: Path, is_table: bool) -> Any:
    if is_table:
        return _with_floats(rows.read(file.read_bytes()).records)
    return _parse(file.read_bytes().decode(errors="replace"))


def _parse_reply(text: str) -> Any:
    """Parses a call's result. Many servers send a list as one block of JSON for each record."""
    value = _parse(text)
    if isinstance(value, str):
        found = find_records(text)
        if found and found.whole is found.records and not (found.prose or found.is_damaged or found.other_paths):
            return _with_floats(found.records)
    return value


def _parse(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return _with_floats(json.loads(text, parse_float=Decimal))
    return text


def _with_floats(value: Any) -> Any:
    """Turns each Decimal into a float, unless no float can hold it.

    Code mixes these numbers with its own floats, which a Decimal refuses.
    """
    if isinstance(value, dict):
        return {name: _with_floats(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_with_floats, value))
    if isinstance(value, Decimal):
        near = float(value)
        if value in (Decimal(repr(near)), Decimal(f"{near:.17g}")):
            return near
    return value


class _Printer:
    """A printer collects what the code prints. Past the limit it ends the worker, since Monty runs on after errors."""

    def __init__(self) -> None:
        self.worker_pid: int | None = None
        self.text = io.StringIO()
        self.is_full = False

    def __call__(self, stream: str, text: str) -> None:
        if self.is_full:
            return
        self.text.write(text)
        self.is_full = self.text.tell() > PRINTED_LENGTH
        if self.is_full and self.worker_pid:
            with suppress(ProcessLookupError):
                os.kill(self.worker_pid, signal.SIGTERM)


def _evaluate(code: str, inputs: dict[str, Any], seconds: float) -> tuple[Any, str]:
    printer = _Printer()
    limits = monty.ResourceLimits(max_feed_duration_secs=seconds, max_memory=MEMORY_BYTES, max_suspensions=MAX_PAUSES)
    try:
        with monty.Monty() as pool, pool.checkout(limits=limits, os_policy={"sleep": "zero"}) as session:
            printer.worker_pid = session.worker_pid
            value = Calls(_parse_reply).run(session, code, inputs=inputs, print_callback=printer)
            return value, printer.text.getvalue()
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        raise Invalid(printer.text.getvalue()[-2000:] + error.display()[-4000:]) from None
    except monty.MontyError as error:
        text = _("The code was stopped: it may take %(n)d seconds and 256 MB (%(cause)s).", n=seconds, cause=error)
        raise Invalid(text) from None
    finally:
        if printer.is_full:
            raise TooLarge(_("The code was stopped: it may print a million characters."))


def _measure(value: Any, depth: int, known: dict[int, int]) -> int:
    """Returns the least length that the value has as text, and refuses one past the limits.

    A part that stands in many places counts each time, but is looked into once.
    """
    if isinstance(value, str | bytes):
        return len(value) + 1
    if isinstance(value, int):
        return value.bit_length() // 4 + 1
    if not isinstance(value, dict | list | tuple | set | frozenset):
        return len(str(value))
    if depth >= MAX_DEPTH:
        raise TooLarge(_("The last line's value is nested more than %(n)d deep.", n=MAX_DEPTH))
    if id(value) not in known:
        size = 1
        parts = (*value, *value.values()) if isinstance(value, dict) else value
        for part in parts:
            size += _measure(part, depth + 1, known)
            if size > rows.MAX_BYTES:
                raise _too_large()
        known[id(value)] = size
    return known[id(value)]


def _as_table(records: list[dict[Any, Any]]) -> bytes:
    table = rows.rows_from_records([{str(name): cell for name, cell in record.items()} for record in records])
    names = table.names
    return rows.write_rows(table.columns, ([record.get(name) for name in names] for record in table.records))


def _beginning_of(printed: str) -> str:
    if len(printed) <= PRINTED_BESIDE_A_TABLE:
        return printed
    left_out = _("[%(n)d more characters are not shown.]", n=len(printed) - PRINTED_BESIDE_A_TABLE)
    return f"{printed[:PRINTED_BESIDE_A_TABLE]}\n{left_out}"


def _too_large() -> TooLarge:
    return TooLarge(_("The last line's value is larger than 20 MB: return less."))
