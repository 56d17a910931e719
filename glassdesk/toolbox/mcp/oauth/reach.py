"""Keeps a server from using its sign-in to send Glassdesk where the server itself cannot go.

An MCP server names the addresses of its provider. They may lie no further inside the network than the MCP server does.
"""

import asyncio
import ipaddress
from enum import IntEnum

import httpx

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent


class Depth(IntEnum):
    """The higher an address's depth, the further inside the network it lies."""

    PUBLIC = 0
    PRIVATE = 1
    THIS_MACHINE = 2
    LINK_LOCAL = 3  # where a cloud hands out the machine's credentials


async def check_provider(provider: httpx.URL, server: httpx.URL, issuer: str | None) -> None:
    """Raises `NotSent` unless the address may be called. An admin vouches for a host by naming it as the issuer."""
    vouched_for = [server]
    if issuer:
        vouched_for.append(httpx.URL(issuer))
    if any((provider.scheme, provider.host) == (each.scheme, each.host) for each in vouched_for):
        return
    # With https, a name that is pointed elsewhere after this check fails on its certificate.
    if server.scheme == "https" and provider.scheme != "https":
        raise NotSent(
            _(
                'its sign-in is at %(host)s without https: if that is right, an admin must set "issuer"',
                host=provider.host,
            )
        )
    if await lies_deeper(provider, server):
        raise NotSent(
            _(
                "its sign-in is at %(host)s, further inside the network than it is: if that is right, an admin must "
                'set "issuer"',
                host=provider.host,
            )
        )


async def lies_deeper(address: httpx.URL, other: httpx.URL) -> bool:
    return max(await _depths_of(address.host)) > min(await _depths_of(other.host))


async def addresses_of(host: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None)
    except (OSError, UnicodeError):
        return []
    return [str(address[0]) for *_kind, address in found]


async def _depths_of(host: str) -> list[Depth]:
    """Returns the depth of each of the host's addresses.

    A name that cannot be resolved here can be reached only through a proxy, so it counts as public.
    """
    return [_depth_of(address) for address in await addresses_of(host)] or [Depth.PUBLIC]


def _depth_of(text: str) -> Depth:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    if address.is_link_local:
        return Depth.LINK_LOCAL
    if address.is_loopback or address.is_unspecified:
        return Depth.THIS_MACHINE
    return Depth.PUBLIC if address.is_global else Depth.PRIVATE
