"""Describes the links in the sidebar of the chat and of every page. `faces/routes.py` has the list of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Link:
    path: str
    words: str
    icon: str  # an id in public/icons.svg

    def leads_to(self, path: str) -> bool:
        """Says whether a page belongs to this link, as /admin/server/tool does to /admin/servers."""
        section = "/".join(path.split("/")[: self.path.count("/") + 1])
        return section in (self.path, self.path.removesuffix("s"))


@dataclass(frozen=True)
class Navigation:
    daily: list[Link]
    # These are folded under "More", to leave room for the list of chats.
    occasional: list[Link]
    # It has the links of each group, by its heading.
    for_admins: dict[str, list[Link]]
