"""Cleans text so that a database can store it, or a file can be named after it."""

import re


def as_storable(text: str) -> str:
    """Returns the text without NUL and half surrogate pairs, which no database stores."""
    return text.encode(errors="replace").decode().replace("\0", "")


def as_file_name(words: str) -> str:
    safe = re.sub(r"[^\w.,()&+-]", " ", words)
    name = " ".join(safe.split()).strip(". ")
    return name[:100] or "file"
