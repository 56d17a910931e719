"""Works out the headers that shut an app in: it gets no origin, and only the domains that an admin has allowed."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from glassdesk.toolbox.mcp.apps import DOMAIN_KINDS, Page

# Without allow-same-origin, a frame's origin is opaque. A form may fire its event, and `form-action` keeps it unsent.
SANDBOX = "allow-scripts allow-forms"

Domains = dict[str, list[str]]  # by their kind, as the specification names it


def choose_domains(page: Page, allowed: Sequence[str], own_addresses: Sequence[str]) -> Domains:
    """Returns the domains that the app has declared and an admin has allowed. Glassdesk's own is never among them."""
    domains: Domains = {kind: [] for kind in DOMAIN_KINDS}
    for kind, domain in page.domains:
        if domain in allowed and not any(_covers(domain, address) for address in own_addresses):
            domains[kind].append(domain)
    return domains


def list_blocked(page: Page, domains: Domains) -> list[str]:
    return sorted({domain for kind, domain in page.domains if domain not in domains[kind]})


def make_headers(domains: Domains) -> dict[str, str]:
    """Returns the headers of the outer frame. The app's own frame inherits them."""
    return {
        "Content-Security-Policy": _make_content_policy(domains),
        # A content policy does not cover WebRTC, or the connections that a browser opens ahead of time.
        "Connection-Allowlist": _make_connection_list(domains),
        "X-DNS-Prefetch-Control": "off",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
    }


def _make_content_policy(domains: Domains) -> str:
    resources = domains["resourceDomains"]
    directives = {
        "sandbox": [SANDBOX],
        "default-src": [],
        "script-src": ["'unsafe-inline'", *resources],
        "style-src": ["'unsafe-inline'", *resources],
        "img-src": ["data:", "blob:", *resources],
        "media-src": ["data:", "blob:", *resources],
        "font-src": ["data:", *resources],
        "connect-src": domains["connectDomains"],
        # This also says where the app's own frame may navigate to.
        "frame-src": domains["frameDomains"],
        "base-uri": domains["baseUriDomains"],
        "form-action": [],
        "frame-ancestors": ["'self'"],
    }
    nothing = ["'none'"]
    return "; ".join(" ".join([name, *(sources or nothing)]) for name, sources in directives.items())


def _make_connection_list(domains: Domains) -> str:
    """Returns URL patterns for the domains' origins. A WebSocket is matched by its address in HTTP."""
    patterns = set()
    for kind in DOMAIN_KINDS:
        for domain in domains[kind]:
            parts = urlsplit(domain)
            scheme = parts.scheme.replace("ws", "http")
            patterns.add(f'"{scheme}://{parts.netloc}/*"')
    return f"({' '.join(sorted(patterns))}); webrtc=block"


def _covers(domain: str, address: str) -> bool:
    return fnmatchcase(_host_and_port_of(address), _host_and_port_of(domain))


def _host_and_port_of(address: str) -> str:
    """Leaves out the two usual ports, since a policy that allows HTTP to a host allows HTTPS too."""
    return urlsplit(address).netloc.lower().removesuffix(":80").removesuffix(":443")
