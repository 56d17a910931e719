"""Runs a glassdesk command in a process of its own, forked from one that has its libraries imported already.

That saves each start several seconds. The tests of installing, and those that name a command, start it as users do.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.support.warm_python import start_jobs_with, warm_python

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preloaded"])


class Forked(psutil.Process):
    """With as much of Popen's interface as the tests use. `samples` names the bundled servers that it has."""

    def __init__(self, arguments, folder, env, streams, samples=None):
        given = (arguments, folder, env, streams, samples, warm_python())
        self._fork = _forks.Process(target=_main, args=given, daemon=True)
        self._fork.start()
        super().__init__(self._fork.pid)

    def poll(self):
        return self._fork.exitcode

    def wait(self, timeout=None):
        self._fork.join(timeout)
        assert self.poll() is not None, "it did not end"
        return self.poll()


def run(arguments, folder, env, stdin, samples=None):
    with tempfile.TemporaryDirectory() as scratch:
        given, out, errors = streams = [Path(scratch, name) for name in ("in", "out", "errors")]
        given.write_text(stdin)
        code = Forked(arguments, folder, env, streams, samples).wait(300)
        return subprocess.CompletedProcess(arguments, code, out.read_text(), errors.read_text())


def _main(arguments, folder, env, streams, samples, python):
    from glassdesk.faces.cli.main import main
    from glassdesk.toolbox.config import bundled

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin, sys.argv = os.fdopen(0, closefd=False), ["glassdesk", *map(str, arguments)]
    bundled.NAMES = samples or bundled.NAMES
    start_jobs_with(python)
    main()
