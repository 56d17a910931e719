"""Says where in a file of settings a secret stands, so that one which has moved is noticed."""

import re

from glassdesk.text.masking.prose import Span

# A section's heading is looked for this far above the secret.
REACH = 4000

_HOST = re.compile(r"@[^\s/\"']{1,200}")
_MORE_WORDS = re.compile(r" +\w")


def position_of(span: Span, text: str) -> str:
    """Returns the headings above a secret, by indentation or in brackets. In an address, user and host count too."""
    *lines, own_line = text[max(span.start - REACH, 0) : span.start].split("\n")
    parts = []
    host = _HOST.match(text, span.end)
    if host:
        parts.append(own_line.rpartition("://")[2][-100:] + host[0])

    if _MORE_WORDS.match(text, span.end):  # words that are added to a setting change its value
        parts.append("…")

    indent = _indent_of(own_line)
    if not indent:
        lines = [line for line in lines if line.startswith("[")]
    for line in reversed(lines):
        if line.startswith("[") or (line.strip() and _indent_of(line) < indent):
            parts.append(line.strip()[:100])
            indent = _indent_of(line)
            if indent == 0:
                break
    return "\n".join(parts)


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
