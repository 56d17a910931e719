"""Writes out a mail with attachments. The mail library takes each in one piece, during which no other thread runs."""

from pathlib import Path
from typing import Any

from glassdesk.core.tools import File
from glassdesk.features.mail.message import MailMessage


def run(letter: dict[str, Any], attached: list[tuple[str, str]]) -> None:
    """Writes `out/message`. Each of `attached` is the name and media type of a file, `0` and so on."""
    files = [File(name, kind, Path(str(place)).read_bytes()) for place, (name, kind) in enumerate(attached)]
    Path("out/message").write_bytes(MailMessage(**letter).as_bytes(files))
