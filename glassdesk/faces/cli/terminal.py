"""What the commands that start runs share."""

import asyncio
import re
import signal
from typing import TextIO


def cancel_on_signals() -> None:
    """A closed terminal must stop a run as Ctrl-C does, or the server would take it up at its next start."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task
    for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
        signal.signal(number, lambda *_signal: loop.call_soon_threadsafe(task.cancel))


def show(text: str, file: TextIO, end: str = "\n") -> None:
    """Without control characters, by which a model or a tool could rewrite the screen."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), file=file, end=end, flush=True)
