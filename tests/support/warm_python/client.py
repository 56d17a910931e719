"""Hands its program and its streams to the forker, and ends as that program does."""

import marshal
import os
import socket
import sys

_client, address, *arguments = sys.argv
is_job = arguments[:3] == ["-P", "-m", "glassdesk.toolbox.jobs"]
if not is_job and not arguments[0].endswith("_server.py"):
    os.execv(sys.executable, [sys.executable, *arguments])

with socket.socket(socket.AF_UNIX) as forker:
    forker.connect(address)
    socket.send_fds(forker, [b"."], [0, 1, 2])
    forker.sendall(marshal.dumps((is_job, arguments, os.path.realpath(os.curdir), dict(os.environ))))
    code = int(forker.recv(10))
if code < 0:
    os.kill(os.getpid(), -code)
sys.exit(code)
