"""One Glassdesk serves most tests, since starting one takes seconds. Each test finds it as it was at its start.

Nothing here knows what a test may change. The whole data folder is put back, and then the API must give every reply
that it gave at the start. If it does not, something has stayed in the process's memory, and a new one is started.
"""

import shutil
import sqlite3
from contextlib import closing

from tests.support.desk import Desk

OPEN_RUNS = "SELECT runs.id, users.name FROM runs JOIN users ON users.id = runs.user_id WHERE runs.lock IS NOT NULL"


class SharedDesk:
    def __init__(self, make_folder, **settings):
        self._make_folder = make_folder
        self._settings = settings
        self._start()

    def as_new(self):
        """Returns the desk, with nothing left of earlier tests."""
        self._stop_runs()
        copy_data(self._snapshot, self._data)
        self._desk.admin.switch("orders", True)  # which makes it read its servers again at once
        if self._replies() != self._first_replies:
            self.stop()
            self._start()
        return self._desk

    def stop(self):
        self._desk.stop()

    def _start(self):
        self._desk = Desk(self._make_folder("desk"), None, **self._settings).start()
        self._desk.stock(set_to=8)
        self._data = self._desk.folder / "data"
        self._paths = plain_reads(self._desk.admin.ok("GET", "/openapi.json"))
        self._first_replies = self._replies()
        self._snapshot = self._make_folder("snapshot")
        copy_data(self._data, self._snapshot)

    def _replies(self):
        return {path: self._desk.admin.get(path).text for path in self._paths}

    def _stop_runs(self):
        """An admin can stop another user's runs only by disabling that user."""
        with closing(sqlite3.connect(self._data / "glassdesk.db")) as db:
            open_runs = db.execute(OPEN_RUNS).fetchall()
        for run_id, user in open_runs:
            if user == "admin":
                self._desk.admin.ok("POST", f"/api/runs/{run_id}/cancel")
            else:
                self._desk.admin.ok("PATCH", f"/api/users/{user}", {"disabled": True})


def plain_reads(openapi):
    """Lists the API's routes that can be read without any argument."""
    reads = {path: methods["get"] for path, methods in openapi["paths"].items() if "get" in methods}
    return [
        path
        for path, read in reads.items()
        if path.startswith("/api/") and not any(parameter["required"] for parameter in read.get("parameters", []))
    ]


def copy_data(source, target):
    """Copies each database through SQLite, so that a process which has it open sees the change."""
    for path in source.iterdir():
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(target / path.name, timeout=30)) as new:
                old.backup(new)
        elif path.is_file() and not path.name.endswith(("-wal", "-shm", ".lock")):
            shutil.copy(path, target)
