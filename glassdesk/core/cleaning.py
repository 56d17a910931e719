import re


def storable(text: str) -> str:
    """Without NUL and half surrogate pairs, which no database stores."""
    return text.encode(errors="replace").decode().replace("\0", "")


def as_file_name(words: str) -> str:
    return " ".join(re.sub(r"[^\w.,()&+-]", " ", words).split()).strip(". ")[:100] or "file"
