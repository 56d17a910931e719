"""Implements `glassdesk backup` and `glassdesk restore`.

A backup is a ZIP file. It holds the database as SQLite, also when that came from PostgreSQL.
"""

import json
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import SecretStr
from sqlalchemy import URL, Engine
from sqlmodel import Session

from glassdesk.core.errors import Conflict, Invalid, NotFound, SetupError, StorageError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.faces.cli.database import existing_database_of
from glassdesk.features.schedules.queries import list_due_run_ids
from glassdesk.store import preferences, restoring, runs
from glassdesk.store.audit import chain, setup_watch
from glassdesk.store.db import engines, schema
from glassdesk.store.db.copying import copy_rows
from glassdesk.store.db.database import Database, explaining_failures
from glassdesk.store.db.instance_lock import hold_instance_lock
from glassdesk.store.db.vault import KEY_FILE, Vault

FORMAT = 1
# These are the names inside the archive.
MANIFEST = "backup.json"
DATABASE = "glassdesk.db"
SAMPLE_DATA = "company.db"
AGENTS = "agents"

_SOME_SEALED = """
    SELECT sealed_arguments FROM steps
    UNION ALL SELECT sealed_config FROM servers WHERE sealed_config IS NOT NULL LIMIT 1
"""


async def backup(settings: Settings, path: Path) -> None:
    if path.exists():
        raise Conflict(_("%(file)s exists already: choose another name.", file=path))
    with closing(existing_database_of(settings)) as db, _scratch_in(path.parent) as scratch:
        contents = scratch / "contents"
        archive = scratch / "archive"
        contents.mkdir()
        _copy_database(db, contents / DATABASE)
        (contents / MANIFEST).write_text(json.dumps({"format": FORMAT, "key": db.vault.fingerprint}))
        _gather_files(settings, contents)
        archive.touch(0o600)
        with ZipFile(archive, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as zipped:
            for file in sorted(contents.rglob("*")):
                zipped.write(file, file.relative_to(contents))
        archive.rename(path)
    if settings.secret_key:
        print(_("Saved in %(file)s. Restoring it needs your GLASSDESK_SECRET_KEY.", file=path))
    else:
        print(_("Saved in %(file)s. It holds the secret key, so keep it private.", file=path))


async def restore(settings: Settings, path: Path) -> None:
    with _scratch_in(settings.data_dir) as contents, hold_instance_lock(settings):
        fingerprint = _unpack(path, contents)
        key = _key_for(fingerprint, contents, settings)
        with (
            _open_sqlite(contents / DATABASE) as source,
            closing(Database(settings.model_copy(update={"secret_key": key}))) as db,
        ):
            runs.halt_unattended(source, _("This was restored from a backup, and stopped: check what it had done."))
            schema.upgrade(db.engine)
            await db.run_once(_load, source, path.name)
        _place_files(contents, settings)
    print(_("Restored from %(file)s.", file=path))


def _load(session: Session, source: Engine, name: str) -> None:
    """Copies the backup in, marks what is in doubt, and logs the restore.

    This is one transaction, so that no restored database lacks those marks or its entry in the audit log.
    """
    with setup_watch.paused():
        copy_rows(source, session.connection())
    preferences.put(session, preferences.KEY_FINGERPRINT, session.info["vault"].fingerprint)
    restoring.mark_restored_work(session, list_due_run_ids(session))
    chain.record_restore(session, name)


def _copy_database(db: Database, target: Path) -> None:
    """Copies the database without migrating it first, since a backup is the way back from an upgrade."""
    age = schema.count_missing_migrations(db.engine)
    if age is None:
        raise NotFound(_("This database is empty: check GLASSDESK_DATA_DIR and GLASSDESK_DATABASE_URL."))
    if not db.is_shared:
        _copy_sqlite(db.engine.url.database or "", target)
    elif age:
        raise SetupError(_("This database comes from an older Glassdesk: back it up with that one."))
    else:
        with _open_sqlite(target) as copy, copy.begin() as connection:
            copy_rows(db.engine, connection)
    with closing(sqlite3.connect(target)) as connection:
        for (sealed,) in connection.execute(_SOME_SEALED):
            db.vault.open(sealed)  # or the backup would name a key that cannot open it


def _copy_sqlite(source: Path | str, target: Path) -> None:
    with closing(sqlite3.connect(source)) as connection:
        connection.execute("VACUUM INTO ?", [str(target)])


def _gather_files(settings: Settings, contents: Path) -> None:
    if not settings.secret_key:
        shutil.copy(settings.data_dir / KEY_FILE, contents)
    if settings.own_agents.is_dir():
        shutil.copytree(settings.own_agents, contents / AGENTS, ignore=shutil.ignore_patterns("__pycache__"))
    sample_data = settings.data_dir / SAMPLE_DATA
    if sample_data.exists():
        _copy_sqlite(sample_data, contents / SAMPLE_DATA)


def _place_files(contents: Path, settings: Settings) -> None:
    def copy_unless_there(source: str, target: str) -> None:
        if not Path(target).exists():
            shutil.copy(source, target)

    for name in (KEY_FILE, SAMPLE_DATA):
        if (contents / name).exists() and not (name == KEY_FILE and settings.secret_key):
            (contents / name).chmod(0o600)
            (contents / name).replace(settings.data_dir / name)
    if (contents / AGENTS).is_dir():
        shutil.copytree(contents / AGENTS, settings.own_agents, copy_function=copy_unless_there, dirs_exist_ok=True)


def _unpack(path: Path, contents: Path) -> str:
    """Extracts a backup into `contents`, and returns the fingerprint of its key."""
    with suppress(BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError), ZipFile(path) as zipped:
        manifest = json.loads(zipped.read(MANIFEST))
        if manifest["format"] > FORMAT:
            raise schema.too_new_error()
        zipped.getinfo(DATABASE)
        zipped.extractall(contents)
        return str(manifest["key"])
    raise Invalid(_("%(file)s is not a whole backup of Glassdesk, so nothing was restored.", file=path))


def _key_for(fingerprint: str, contents: Path, settings: Settings) -> SecretStr:
    packed = contents / KEY_FILE
    key = settings.secret_key or None
    if key is None and packed.exists():
        key = SecretStr(packed.read_text().strip())
    if key is None or Vault(settings.model_copy(update={"secret_key": key})).fingerprint != fingerprint:
        raise SetupError(
            _("This backup has another secret key: set GLASSDESK_SECRET_KEY to that, or to the secret.key inside it.")
        )
    return key


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """Makes a temporary folder beside where the result goes, since the system's own may be small."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="glassdesk-", dir=folder) as name, explaining_failures():
            yield Path(name)
    except OSError as error:
        names = {"folder": error.filename or folder, "cause": error.strerror or error}
        raise StorageError(_("Cannot use %(folder)s (%(cause)s).", **names)) from error


@contextmanager
def _open_sqlite(path: Path) -> Iterator[Engine]:
    engine = engines.engine_for(URL.create("sqlite", database=str(path)))
    try:
        schema.upgrade(engine)
        yield engine
    finally:
        engine.dispose()
