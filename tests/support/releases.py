"""Runs a released Glassdesk out of git's history, with today's interpreter and libraries."""

import io
import subprocess
import sys
import tarfile

import pytest

from tests.support.desk import GLASSDESK, ROOT, Desk

# Each release adds its commit here. None is ever taken out.
RELEASES = ["d74130d"]


class ReleasedDesk(Desk):
    def __init__(self, commit, folder, **settings):
        code = unpack(commit, folder / "code")
        super().__init__(folder, PYTHONPATH=code, **settings)
        where = self._run(sys.executable, "-c", "import glassdesk; print(glassdesk.__file__)").stdout
        assert where.startswith(str(code)), "today's code would run in place of the release"

    def cli(self, *arguments):
        return self._run(*GLASSDESK, *arguments)

    def _run(self, *command):
        return subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, check=True)


def unpack(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"This needs a clone whose history has {commit}.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
