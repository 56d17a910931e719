"""The names that models know tools by. They fit every provider's rules, and depend on nothing but the tool."""

import hashlib
import re
from functools import lru_cache

_SEPARATOR = "__"


@lru_cache(50_000)
def alias(server: str, tool: str) -> str:
    plain = f"{server}{_SEPARATOR}{tool}"
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", plain) and guess(plain) == (server, tool):
        return plain
    # Free of the separator, so it can never equal a plain alias.
    words = "_".join(re.findall(r"[A-Za-z0-9]+", f"{server[:16]} {tool}"))[:48].rstrip("_")
    digest = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:10]
    return f"{words}_{digest}" if words[:1].isalpha() else f"tool_{words}{digest}"


def guess(name: str) -> tuple[str, str]:
    """The server and tool that a model means by a name that it was not offered."""
    server, separator, tool = name.partition(_SEPARATOR)
    return (server, tool) if separator else ("", name)
