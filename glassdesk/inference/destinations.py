"""Names the providers that a request would reach, so that a group can be kept from them.

The known providers are told by their domains. Any other server is a provider of its own, named by its host and port.
"""

import os
from urllib.parse import urlsplit

from glassdesk.inference.choice import ModelChoice

KNOWN_PROVIDERS = {"openai": "OpenAI", "azure": "Azure", "gemini": "Google", "anthropic": "Anthropic"}

_DOMAINS = {
    "openai": (".openai.com",),
    "azure": (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net", ".microsoft.com"),
    "gemini": (".googleapis.com",),
    "anthropic": (".anthropic.com",),
}
_THIS_MACHINE = ("127.0.0.1", "0.0.0.0", "::1", "")
_OLLAMA_PORT = 11434


def providers_of(choice: ModelChoice) -> frozenset[str]:
    """Names all that a model counts as. The built-in one has no provider.

    A gateway in Azure's, Google's or Anthropic's protocol also counts as that provider. One in OpenAI's protocol
    does not, since nearly every server speaks it.
    """
    if choice.provider == "local":
        return frozenset()
    if choice.provider == "ollama":
        return frozenset({provider_at(ollama_address_of(choice))})
    if not choice.base_url:
        return frozenset({choice.provider})
    if choice.provider == "openai":
        return frozenset({provider_at(choice.base_url)})
    return frozenset({choice.provider, provider_at(choice.base_url)})


def provider_at(address: str) -> str:
    try:
        url = urlsplit(address)
        port = url.port
    except ValueError:  # No request can be sent there.
        return "invalid"
    host = (url.hostname or "").rstrip(".")
    for provider, domains in _DOMAINS.items():
        if host.endswith(domains):
            return provider
    if host in _THIS_MACHINE:
        host = "localhost"
    if port in (None, 80, 443):
        return host
    return f"{host}:{port}"


def ollama_address_of(choice: ModelChoice) -> str:
    """Reads the address as Ollama's client does, which takes OLLAMA_HOST and has a port of its own for a bare host."""
    address = choice.base_url or os.getenv("OLLAMA_HOST") or "127.0.0.1"
    if "://" in address:
        return address
    url = urlsplit(f"http://{address}")
    if url.port:
        return url.geturl()
    return f"http://{url.netloc}:{_OLLAMA_PORT}{url.path}"
