"""Says in one sentence why a model call failed, and what to do about it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.exceptions import ContextOverflowError, IncompleteStreamError

from glassdesk.core.errors import GlassdeskError, ModelError
from glassdesk.core.i18n import _
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.refusals import make_refusal_error

# These are OpenAI's error code and llama.cpp's error type. LangChain looks for them in the message only.
_OVERFLOW = re.compile("context_length_exceeded|exceed_context_size")
_SETTINGS = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "azure": ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    "gemini": ("GEMINI_API_KEY",),
    "ollama": ("OLLAMA_HOST",),
}


@contextmanager
def explain_failures(choice: ModelChoice, name: str = "") -> Iterator[None]:
    """Turns any error from a provider into a `ModelError` with a message for the user, who calls the model `name`."""
    try:
        yield
    except GlassdeskError:
        raise
    except Exception as error:
        if getattr(error, "code", None) == "content_filter":  # Azure's answer to a prompt that it filters
            raise make_refusal_error("content_filter", _cause_of(error, choice)) from error
        raise ModelError(_describe_failure(error, choice, name or choice.name)) from error


def describe_overflow() -> str:
    return _("This is more than the model can read at once: shorten the message, or start a new chat.")


def _describe_failure(error: Exception, choice: ModelChoice, name: str) -> str:
    names = {"model": name, "where": _describe_where_to_fix(choice)}
    status = getattr(error, "status_code", None)
    if isinstance(error, ContextOverflowError) or _OVERFLOW.search(str(getattr(error, "body", ""))):
        return describe_overflow()
    if status in (401, 403):
        return _("The provider of %(model)s refused the API key: an admin can correct it %(where)s.", **names)
    if status == 404:
        return _("The model %(model)s was not found: an admin can correct its name or address %(where)s.", **names)
    if status in (301, 302, 303, 307, 308):
        return _("The address of %(model)s leads on to another: an admin can enter that one %(where)s.", **names)
    if status == 429:
        return _("The provider of %(model)s is limiting requests: wait a moment, or check the quota.", **names)
    if isinstance(error, IncompleteStreamError):
        return _("The answer of %(model)s broke off: send your message again.", **names)
    if is_network_failure(error):
        return _("The model %(model)s cannot be reached: try again, or have its address checked %(where)s.", **names)
    cause = _cause_of(error, choice)
    return _("The model %(model)s failed (%(cause)s): try again, or tell an admin.", cause=cause[:300], **names)


def _cause_of(error: Exception, choice: ModelChoice) -> str:
    cause = " ".join(_provider_message_of(error).split())
    if choice.key:
        cause = cause.replace(choice.key, "…")
    return cause


def _describe_where_to_fix(choice: ModelChoice) -> str:
    if not choice.fixed:
        return _("under Admin, Model")
    return _("in the settings (%(names)s)", names=", ".join(["GLASSDESK_MODEL", *_SETTINGS.get(choice.provider, ())]))


def is_network_failure(error: Exception) -> bool:
    """Goes by class names, since the providers' SDKs use two HTTP libraries and each wraps them in its own way."""
    names = {kind.__name__ for kind in type(error).__mro__}
    return bool(names & {"APIConnectionError", "TransportError", "ConnectionError", "TimeoutError"})


def _provider_message_of(error: Exception) -> str:
    match getattr(error, "body", None):
        case {"message": str(message)} | {"error": {"message": str(message)}}:
            return message
        case [{"error": {"message": str(message)}}]:  # Gemini's
            return message
    return str(error) or type(error).__name__
