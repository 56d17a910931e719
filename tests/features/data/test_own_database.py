"""Glassdesk's own database cannot be connected for SQL, by whatever address."""

import sqlite3
from contextlib import closing

import pytest

from glassdesk.core.errors import Invalid
from glassdesk.features.data.jobs import databases
from glassdesk.features.data.service import Databases


@pytest.mark.slow
async def test_it_is_refused_and_so_are_a_link_to_it_and_a_copy(runtime, admin, tmp_path, monkeypatch):
    own = runtime.settings.data_dir / "glassdesk.db"
    for path in (own, own.with_name("dbos.db")):
        with pytest.raises(Invalid, match="a database of Glassdesk itself"):
            await runtime.service(Databases).connect(admin, "own", f"sqlite:///{path}", None)
    assert await runtime.service(Databases).all() == []

    (tmp_path / "link.db").symlink_to(own)
    with closing(sqlite3.connect(own)) as source, closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        source.backup(copy)
    monkeypatch.chdir(tmp_path)
    for name in ("link.db", "copy.db"):  # each query checks, so this also holds for one that is connected already
        with pytest.raises(Invalid, match="a database of Glassdesk itself"):
            databases.fetch("own", "users", f"sqlite:///{tmp_path / name}", None)
