"""Encrypts what must not be readable in the database: keys, server configurations and exact arguments.

It also signs the audit chain.
"""

import base64
import hmac
import json
import os
import secrets
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock

from glassdesk.core.errors import SetupError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings

KEY_FILE = "secret.key"


class Vault:
    def __init__(self, settings: Settings) -> None:
        given = settings.secret_key
        secret = given.get_secret_value() if given else _read_or_make_secret(settings.data_dir / KEY_FILE)
        self._fernet = Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), b"vault", "sha256")))
        # Each signature begins as a copy of this, which is quicker than setting the key anew.
        self._signer = hmac.new(hmac.digest(secret.encode(), b"audit", "sha256"), digestmod="sha256")
        self.fingerprint = self.sign("key")

    def sign(self, value: object) -> str:
        signer = self._signer.copy()
        signer.update(json.dumps(value, sort_keys=True).encode())
        return signer.hexdigest()

    def seal(self, value: object) -> str:
        return self._fernet.encrypt(json.dumps(value).encode()).decode()

    def open(self, sealed: str) -> Any:
        try:
            return json.loads(self._fernet.decrypt(sealed))
        except InvalidToken:
            raise SetupError(
                _(
                    "This data was stored under another secret key: restore GLASSDESK_SECRET_KEY, "
                    "or the file secret.key in the data folder."
                )
            ) from None


def _read_or_make_secret(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.stat().st_size:
            with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(secrets.token_urlsafe(32))
        return path.read_text().strip()
