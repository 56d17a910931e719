"""Helps the commands that start runs to stop on a signal, and to print safely."""

import asyncio
import re
import signal
from typing import TextIO


def cancel_on_signals() -> None:
    """Cancels the current task at SIGTERM or SIGHUP.

    A closed terminal must stop a run as Ctrl-C does, or the server would take it up at its next start.
    """
    loop = asyncio.get_running_loop()
    task = asyncio.current_task()
    assert task
    for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
        signal.signal(number, lambda *_signal: loop.call_soon_threadsafe(task.cancel))


def show(text: str, file: TextIO, end: str = "\n") -> None:
    """Prints text without control characters, by which a model or a tool could rewrite the screen."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), file=file, end=end, flush=True)
