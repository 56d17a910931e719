"""Learns from a server's refusals which protocol it speaks for a model, and which optional fields it does not take."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

Reply = TypeVar("Reply")
Body = dict[str, Any]

# A request works without each of these fields. The pattern finds a server's complaint about it.
_COMPLAINTS = {
    "stream_options": r"stream_options",
    "store": r"\bstore\b",
    "cache_control": r"cache_control",
    "extra_body": r"extra_body|thinking_config|include_thoughts",
    "thinking": r"adaptive|thinking\.display|thinking: Extra",
}
_COMPLAINTS_IN_RESPONSES = {
    "reasoning": r"reasoning\.summary|reasoning\.effort|reasoning summar|['\"`]reasoning['\"`](?! was provided)",
    "include": r"Encrypted content is not supported|reasoning\.encrypted_content|['\"`]include['\"`]",
}
_OUTPUT_LIMIT = re.compile(r"max_tokens: \d+ > (\d+)")
_NAMES_RESPONSES = re.compile(r"/responses\b|Responses API", re.IGNORECASE)
# Azure says this of a deployment that has only Chat Completions.
_LACKS_RESPONSES = re.compile(r"OperationNotSupported|model is not supported|Model not supported")
# With these codes of OpenAI and Azure, a 404 is about the model and not about the route.
_UNKNOWN_MODEL = ("model_not_found", "DeploymentNotFound")


def complaint_in(error: Exception) -> str:
    """Returns all that the server said. The SDK's message leaves out a body in another shape, such as Gemini's."""
    return f"{error} {getattr(error, 'body', '')}"


@dataclass(frozen=True)
class Dialect:
    """A dialect says how to word a request for one model at one address."""

    uses_responses: bool = False
    may_switch: bool = False  # between Chat Completions and Responses
    refused: frozenset[str] = frozenset()
    max_output_tokens: int | None = None

    def trim(self, body: Body) -> Body:
        return {name: value for name, value in body.items() if name not in self.refused}

    def amend_for(self, error: Exception) -> "Dialect":
        """Returns the dialect to try after this error, which is the same one if the error teaches nothing."""
        if self.may_switch and self._points_to_other_protocol(error):
            return replace(self, uses_responses=not self.uses_responses)
        if getattr(error, "status_code", None) not in (400, 422):
            return self
        complaint = complaint_in(error)
        limit = _OUTPUT_LIMIT.search(complaint)
        if limit:
            return replace(self, max_output_tokens=int(limit[1]))
        patterns = _COMPLAINTS_IN_RESPONSES if self.uses_responses else _COMPLAINTS
        # Some servers quote the whole request in their complaint, so only one field is given up at a time.
        for name, pattern in patterns.items():
            if name not in self.refused and re.search(pattern, complaint):
                return replace(self, refused=self.refused | {name})
        return self

    def _points_to_other_protocol(self, error: Exception) -> bool:
        status = getattr(error, "status_code", None)
        if self.uses_responses:
            is_named = _LACKS_RESPONSES.search(complaint_in(error))
        else:
            is_named = _NAMES_RESPONSES.search(complaint_in(error))
        if is_named and status in (400, 404, 422):
            return True
        return status in (404, 405, 501) and getattr(error, "code", None) not in _UNKNOWN_MODEL


@dataclass
class Negotiator:
    """A negotiator serves one model, and remembers the dialect that has worked for it."""

    dialect: Dialect

    async def send(self, request: Callable[[Dialect], Awaitable[Reply]]) -> Reply:
        """Makes the request, and makes it again for as long as each refusal suggests another wording."""
        dialect = self.dialect
        errors: dict[Dialect, Exception] = {}
        while True:
            try:
                reply = await request(dialect)
            except Exception as error:
                errors[dialect] = error
                dialect = dialect.amend_for(error)
                if errors.get(dialect) is error:
                    raise
                if dialect in errors:  # The other protocol was tried in vain, so the complaint before that counts.
                    raise errors[dialect] from None
            else:
                if errors:
                    self.dialect = dialect
                return reply
