"""Forks a process for each client, after it has imported what that client's program needs."""

import gc
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

SERVERS_NEED = ["uvicorn", "mcp.server.fastmcp", "anyio._backends._asyncio"]
# These jobs import more while they run.
JOBS_ALSO_NEED = {
    "glassdesk.features.uploads.jobs.reading": [
        "glassdesk.features.uploads.jobs.tables.builder",
        "glassdesk.features.uploads.jobs.formats.workbooks",
    ]
}


def wait_until_forked(listener):
    """Returns only in a program's process, with what that is to run. The forker ends when its input is closed."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client, _address = listener.accept()
        _byte, streams, _flags, _address = socket.recv_fds(client, 1, 3)
        with client, client.makefile("rb") as request, suppress(EOFError):  # A client may be killed at any time.
            is_job, arguments, folder, env = marshal.load(request)
            import_for(is_job, arguments)
            if os.fork() == 0:
                listener.close()
                fork_and_watch(client, streams)
                return is_job, arguments, folder, env
        for stream in streams:
            os.close(stream)
    sys.exit()


def import_for(is_job, arguments):
    names = SERVERS_NEED
    if is_job:
        names = [arguments[3], *JOBS_ALSO_NEED.get(arguments[3], [])]
    for name in names:
        import_module(name)
    gc.freeze()


def fork_and_watch(client, streams):
    """Returns in the program's process. Its parent stays, to kill it if the client dies, and to report its end."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    program = os.fork()
    for number, stream in enumerate(streams):
        if program == 0:
            os.dup2(stream, number)
        os.close(stream)
    if program == 0:
        return

    def kill_with_client():
        client.recv(1)
        with suppress(ProcessLookupError):
            os.kill(program, signal.SIGKILL)

    threading.Thread(target=kill_with_client, daemon=True).start()
    _pid, status = os.waitpid(program, 0)
    with suppress(OSError):
        client.sendall(b"%d" % os.waitstatus_to_exitcode(status))
    os._exit(0)


def run(is_job, arguments, folder, env):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    # The old objects remember that the forker's own output could seek.
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    gc.enable()
    if is_job:
        sys.argv = arguments[2:]
        runpy.run_module(arguments[2], run_name="__main__")
    else:
        sys.argv = arguments
        sys.path.insert(0, str(Path(arguments[0]).parent))
        runpy.run_path(arguments[0], run_name="__main__")


os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as a job sets it, before it imports numpy
gc.disable()
run(*wait_until_forked(socket.socket(fileno=int(sys.argv[1]))))
