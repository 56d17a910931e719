"""Makes the names that models know tools by. They fit every provider's rules, and depend on nothing but the tool."""

import hashlib
import re
from functools import lru_cache

_SEPARATOR = "__"


@lru_cache(50_000)
def alias_for(server: str, tool: str) -> str:
    plain = f"{server}{_SEPARATOR}{tool}"
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", plain) and guess_tool(plain) == (server, tool):
        return plain
    # This form never contains the separator, so it can never equal a plain alias.
    words = "_".join(re.findall(r"[A-Za-z0-9]+", f"{server[:16]} {tool}"))[:48].rstrip("_")
    digest = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:10]
    if words[:1].isalpha():
        return f"{words}_{digest}"
    return f"tool_{words}{digest}"


def guess_tool(name: str) -> tuple[str, str]:
    """Returns the server and tool that a model probably means by a name that it was not offered."""
    server, separator, tool = name.partition(_SEPARATOR)
    if not separator:
        return "", name
    return server, tool
