"""Works out where a service that speaks OpenAI's protocols is reached, and what to try there first."""

from urllib.parse import urlsplit

from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.dialect import Body, Dialect

_OPENAI = "https://api.openai.com/v1"
_GEMINI = "https://generativelanguage.googleapis.com"
_AZURE_DOMAINS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


def address_of(choice: ModelChoice) -> str:
    """Returns the base URL. Azure's and Gemini's own settings name only the host."""
    if is_azure(choice):
        if not choice.base_url:
            raise ModelError(_("Azure OpenAI needs your resource's address: set AZURE_OPENAI_ENDPOINT."))
        # The portal also shows addresses that go on with a deployment and an API version. The v1 API needs neither.
        return _cut_at("/openai/", choice.base_url) + "/openai/v1"
    if choice.provider == "gemini":
        return _cut_at("/v1beta/", choice.base_url or _GEMINI) + "/v1beta/openai"
    return choice.base_url or _OPENAI


def is_azure(choice: ModelChoice) -> bool:
    return choice.provider == "azure" or _host_of(choice.base_url or "").endswith(_AZURE_DOMAINS)


def first_dialect_for(choice: ModelChoice) -> Dialect:
    """Begins with Responses at OpenAI and Azure, and elsewhere with Chat Completions, which most servers speak best."""
    refused = frozenset({"store"}) if _is_gemini(choice) else frozenset()
    if choice.api != "auto":
        return Dialect(uses_responses=choice.api == "responses", refused=refused)
    is_openai = _host_of(address_of(choice)).endswith("api.openai.com")
    return Dialect(uses_responses=is_openai or is_azure(choice), may_switch=True, refused=refused)


def chat_options_for(choice: ModelChoice) -> Body:
    """Returns what is added to each Chat Completions request."""
    options: Body = {"store": False}
    if _is_gemini(choice):
        options["extra_body"] = {"google": {"thinking_config": {"include_thoughts": True}}}
    if "claude" in choice.name.lower():  # A gateway such as OpenRouter caches Claude's prompts only if it is asked to.
        options["cache_control"] = {"type": "ephemeral"}
    return options


def _is_gemini(choice: ModelChoice) -> bool:
    return choice.provider == "gemini" or _host_of(choice.base_url or "") == _host_of(_GEMINI)


def _host_of(address: str) -> str:
    return urlsplit(address).hostname or ""


def _cut_at(folder: str, address: str) -> str:
    url = urlsplit(address)
    path = f"{url.path}/".partition(folder)[0].rstrip("/")
    return f"{url.scheme}://{url.netloc}{path}"
