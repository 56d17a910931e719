"""Holds a short text that a model wrote to fit a pattern, and how sure it was of each part."""

import json
import math
import re
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage


def certainty_of(chunk: BaseMessage) -> float:
    """Returns the probability of the chunk's tokens, or 1 if the server does not tell."""
    tokens = (chunk.response_metadata.get("logprobs") or {}).get("content") or []
    return math.exp(sum(token["logprob"] for token in tokens))


@dataclass
class FilledForm:
    """A probability is the model's own, before the pattern had its say. A low one means that it wanted other words."""

    _raw: str = ""
    _certainties: list[float] = field(default_factory=list)  # for each letter, that of its token

    def add(self, chunk: BaseMessage) -> None:
        self._raw += chunk.text
        self._certainties += [certainty_of(chunk)] * len(chunk.text)

    @property
    def text(self) -> str:
        """Returns the JSON string that the model wrote, or an empty one if it wrote anything else."""
        try:
            value = json.loads(self._raw)
        except ValueError:
            return ""
        return value if isinstance(value, str) else ""

    def certainty_at(self, pattern: str) -> float:
        """Returns the probability of the least likely token in any match of the pattern."""
        places = [place for match in re.finditer(pattern, self._raw) for place in range(*match.span())]
        return min((self._certainties[place] for place in places), default=1)
