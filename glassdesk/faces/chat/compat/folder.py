"""Gives Chainlit a folder of its own. It reads its settings there, and writes there as soon as it is imported."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import cast

from glassdesk.core.assets import ASSETS
from glassdesk.core.errors import StorageError
from glassdesk.core.i18n import _


@contextmanager
def chainlit_folder() -> Iterator[None]:
    """Makes a temporary folder for this process. Enter this before importing Chainlit."""
    with tempfile.TemporaryDirectory(prefix="glassdesk-") as name:
        folder = Path(name)
        try:
            shutil.copytree(ASSETS / "public", folder / "public")
            (folder / ".chainlit").mkdir()
            shutil.copy(ASSETS / ".chainlit" / "config.toml", folder / ".chainlit")
        except OSError as error:
            raise StorageError(
                _("Cannot write in %(folder)s: free some space there, or set TMPDIR.", folder=folder.parent)
            ) from error
        os.environ["CHAINLIT_APP_ROOT"] = name
        # Chainlit would also load .env into the environment. Settings reads that file by itself.
        os.environ["CHAINLIT_ENV_FILE"] = str(folder / ".env")
        # It imports a tracing service's SDK, which nothing here uses, and which would take a tenth of the start.
        sys.modules.setdefault("traceloop.sdk", cast(ModuleType, SimpleNamespace(Traceloop=None)))
        yield
