"""Masks the files of a large result."""

from pathlib import Path
from typing import Any

from glassdesk.text.masking.files import mask_content
from glassdesk.text.masking.masker import Masker
from glassdesk.text.masking.placeholders import Issuer


def run(masker: dict[str, Any], media_types: dict[str, str], key: str | None) -> dict[str, Any]:
    """Writes each masked file to `out`, under its own name.

    With a key, it puts placeholders in the place of secrets, and returns the secrets that they stand for.
    """
    issuer = Issuer(lambda: key or "")
    issue_ids = issuer.issue_ids if key else None
    for name, media_type in media_types.items():
        masked = mask_content(Path(name).read_bytes(), media_type, Masker.load(masker), issue_ids)
        Path("out", name).write_bytes(masked)
    return issuer.secrets
