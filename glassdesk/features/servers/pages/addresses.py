"""Gives the addresses of the list of servers, and of each server's own page."""

from urllib.parse import quote

LIST = "/admin/servers"


def page_of(server: str) -> str:
    return f"{LIST}/{quote(server, safe='')}"
