"""Puts values into Markdown so that they stay text."""

import re
from collections.abc import Iterable, Sequence


def text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|#~&]", r"\\\g<0>", " ".join(str(value).split()))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(map(text, row)) for row in (columns, *rows)]
    return "\n".join(f"| {line} |" for line in [lines[0], " | ".join("-" * len(columns)), *lines[1:]])
