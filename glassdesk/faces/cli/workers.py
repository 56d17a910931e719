"""Starts the processes of `glassdesk serve --workers`, replaces any that ends, and passes signals on to them."""

import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.worker import Worker

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
POLL_SECONDS = 0.1
# A worker that cannot start, as while the database is down, is tried no more often than this.
RESTART_SECONDS = 1


def supervise(count: int, work: Callable[[Worker], None]) -> None:
    """Runs `work` in `count` processes, until a signal has ended them all."""
    with tempfile.TemporaryDirectory(prefix="glassdesk-") as folder:
        # With this set, prometheus_client keeps each process's counts in a file, and any of them can add them up.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        _Supervisor(Path(folder), work).run(count)


class _Supervisor:
    def __init__(self, folder: Path, work: Callable[[Worker], None]) -> None:
        self._folder = folder
        self._work = work
        self._forking = multiprocessing.get_context("fork")  # which is safe, as this process has no threads
        self._first_is_ready = self._forking.Event()
        self._processes: dict[int, BaseProcess] = {}
        self._is_stopping = False

    def run(self, count: int) -> None:
        for stop in STOP_SIGNALS:
            signal.signal(stop, self._pass_on)
        # The first starts alone, so that a fault in the set-up is reported once, and ends the command.
        self._start(1)
        while not self._first_is_ready.wait(POLL_SECONDS):
            if not self._processes[1].is_alive():
                sys.exit(0 if self._is_stopping else 1)
        for number in range(2, count + 1):
            self._start(number)
        while not self._is_stopping:
            self._replace_ended()
            time.sleep(POLL_SECONDS)
        for process in self._processes.values():
            process.join()

    def _replace_ended(self) -> None:
        for number, process in list(self._processes.items()):
            if not (process.is_alive() or self._is_stopping):
                log.warning("Worker %d ended with code %s, and is started again.", number, process.exitcode)
                time.sleep(RESTART_SECONDS)
                self._start(number)

    def _start(self, number: int) -> None:
        # Signals wait meanwhile, or one could pass the new process by.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        if not self._is_stopping:
            worker = Worker(number, self._folder, is_first=not self._processes, report_ready=self._first_is_ready.set)
            self._processes[number] = self._forking.Process(target=self._run_worker, args=[worker])
            self._processes[number].start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def _run_worker(self, worker: Worker) -> None:
        os.setsid()  # or Ctrl-C would reach it twice: from the terminal, and from us
        for stop in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        try:
            self._work(worker)
        except GlassdeskError as error:
            sys.exit(str(error))

    def _pass_on(self, stop: int, frame: FrameType | None) -> None:
        self._is_stopping = True
        for process in self._processes.values():
            if process.pid and process.is_alive():
                os.kill(process.pid, stop)
