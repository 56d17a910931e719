"""Says whether a connection is closing or has ended, and why it ended."""

from collections.abc import Callable

from glassdesk.core.concurrency import Signal
from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.mcp.errors import ProcessExited, Refused, as_call_failure, describe_exit


class Lifetime:
    def __init__(self, on_loss: Callable[[], None], scrub: Callable[[str], str], is_shared: bool) -> None:
        self.failure: NotSent = NotSent(_("it was disconnected"))
        self.last_stderr_line = ""  # of the server's process, if that has exited
        self.is_closing = False
        self.has_ended = False
        self.changes = Signal()
        self.on_end: Callable[[], None] = lambda: None
        self._on_loss = on_loss
        self._scrub = scrub
        self._is_shared = is_shared

    def end(self, error: BaseException) -> None:
        """Marks the connection as ended, and keeps the cause for later requests. The first cause holds."""
        if self.has_ended:
            return
        failure = as_call_failure(error)
        self.failure = failure if isinstance(failure, Refused) else NotSent()
        self.failure.args = (self._scrub(str(failure)),)
        if isinstance(failure, ProcessExited):
            self.last_stderr_line = self._scrub(failure.last_stderr_line)
        if self.last_stderr_line and not self._is_shared:
            self.failure.args = (describe_exit(self.last_stderr_line),)
        self.has_ended = True
        self.changes.notify()
        self.on_end()
        if not self.is_closing:
            self._on_loss()
