"""Checks a channel's address, and sends to it through Apprise.

Apprise knows some 200 services. Some act on the machine that it runs on, and each has its own markup, so only those
listed here are let through. It loads all of them at its first use, which is why it is imported late and in a thread.
"""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.features.notices.messages import Message, Style

if TYPE_CHECKING:
    from apprise import NotifyBase

SEND_SECONDS = 30
MAX_AT_ONCE = 8

_SERVICES: dict[str, tuple[str, Style]] = {
    "slack": ("Slack", "chat"),
    **dict.fromkeys(("workflow", "workflows"), ("Teams", "markdown")),
    **dict.fromkeys(("mmost", "mmosts"), ("Mattermost", "chat")),
    **dict.fromkeys(("json", "jsons", "form", "forms", "xml", "xmls"), ("Webhook", "plain")),
}
# These options would hide a failure, repeat or cut a message, or read its text as something else.
_IGNORED_OPTIONS = ("optional", "retry", "wait", "overflow", "format", "emojis")

# A channel that hangs must not hold the threads that chats need.
_threads = ThreadPoolExecutor(MAX_AT_ONCE, "notices")


async def describe_address(url: str) -> str:
    """Names the service and the domain of an address, or raises `Invalid`. It contacts nobody."""
    parts, _service = await asyncio.to_thread(_load, url)
    name, _style = _SERVICES[parts["schema"]]
    if name in ("Slack", "Teams"):
        return name
    return f"{name} · {_domain_of(parts['host'])}"


async def send(url: str, message: Message) -> None:
    """Returns once the service has taken the message, and otherwise raises `NotSent`."""
    await asyncio.get_running_loop().run_in_executor(_threads, _send, url, message)


def _send(url: str, message: Message) -> None:
    from apprise import Apprise, NotifyFormat

    parts, service = _load(url)
    _name, style = _SERVICES[parts["schema"]]
    body_format = NotifyFormat.MARKDOWN if style == "markdown" else NotifyFormat.TEXT
    body = message.write_body(style)
    subject = message.write_subject(style)
    with Apprise(service).notify(body, subject, body_format=body_format, timeout=SEND_SECONDS) as result:
        if result:
            return
        cause = " ".join(entry.message for entry in result.logs()) or result.status.name
    host = parts["host"] or url
    raise NotSent(cause.replace(host, _domain_of(host)))


def _load(url: str) -> tuple[dict[str, Any], "NotifyBase"]:
    """Returns the parts of an address, and its service. No error repeats the address."""
    from apprise import Apprise, AppriseAsset
    from apprise.logger import quiet_logs
    from apprise.plugins import url_to_dict

    logging.getLogger("apprise").propagate = False  # Its lines hold parts of addresses.
    unknown = Invalid(
        _(
            "This is no address of Slack, Teams, Mattermost or a webhook. Paste the one that Slack or Teams gave you, "
            "or begin a webhook's address with jsons:// in place of https://."
        )
    )
    # Apprise recognises the https addresses that Slack and Teams hand out.
    if url.partition("://")[0].lower() not in (*_SERVICES, "https") or not url.isprintable():
        raise unknown
    try:
        with quiet_logs():
            parts: dict[str, Any] | None = url_to_dict(url)  # type: ignore[no-untyped-call]
    except ValueError:
        raise unknown from None
    if not parts or parts["schema"] not in _SERVICES:
        raise unknown
    if parts.get("template"):
        raise Invalid(_("An address cannot name a template, since that would read a file on the server."))

    # Without these, a message would be signed by Apprise, and would show pictures from its site.
    asset = AppriseAsset(app_id="Glassdesk", app_desc="Glassdesk", image_url_mask="", image_url_logo="")
    options = {name: value for name, value in parts.items() if name not in _IGNORED_OPTIONS}
    try:
        service = Apprise.instantiate(options | {"redirect": False}, asset, suppress_exceptions=False)
    except (TypeError, ValueError):
        service = None
    if service is None:
        raise Invalid(_("A part of this address is missing or wrong: copy it again, whole."))
    return parts, service


def _domain_of(host: str) -> str:
    """Leaves out the first labels of a host's name, since some services put the secret there."""
    labels = host.split(".")
    if len(labels) <= 2 or labels[-1].isdecimal():
        return host
    return "…" + ".".join(labels[-2:])
