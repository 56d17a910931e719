"""Gives a stand-in for the Python command, whose programs are forked from a process that has done their imports.

A job or a test's MCP server spends most of its time on importing, and the suite starts thousands of them. Each still
has a process of its own, with its command's streams, folder and environment. A `Desk` with a command starts its
jobs as users do.
"""

import atexit
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).parent


@cache
def warm_python():
    """Returns the command's path. The process behind it ends with this one."""
    folder = Path(tempfile.mkdtemp(prefix="warm-python-"))
    atexit.register(shutil.rmtree, folder)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen(100)
        command = [sys.executable, "-P", HERE / "forker.py", str(listener.fileno())]
        forker = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    atexit.register(forker.communicate)

    client = shlex.join([sys.executable, "-I", "-S", str(HERE / "client.py"), str(folder / "socket")])
    (folder / "python").write_text(f'#!/bin/sh\nexec {client} "$@"\n')
    (folder / "python").chmod(0o700)
    return str(folder / "python")


def start_jobs_with(python):
    from glassdesk.inference.embedded import child

    child.sys = SimpleNamespace(executable=python)
