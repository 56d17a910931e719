"""Allows only one server on a SQLite file, since a second would take the first one's runs away from it."""

from contextlib import AbstractContextManager, nullcontext

from filelock import FileLock, Timeout

from glassdesk.core.errors import SetupError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.store.db.engines import url_in


def hold_instance_lock(settings: Settings) -> AbstractContextManager[object]:
    if url_in(settings).get_backend_name() != "sqlite":
        return nullcontext()
    try:
        return FileLock(settings.data_dir / "serving.lock").acquire(blocking=False)
    except Timeout:
        message = _("Glassdesk is already serving this data folder: stop it first, or set GLASSDESK_DATA_DIR.")
        raise SetupError(message) from None
