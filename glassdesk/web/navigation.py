"""Describes the links in the header of every page. `faces/routes.py` has the list of them."""

from dataclasses import dataclass

# It has the words of each link, by its path.
Links = dict[str, str]


@dataclass(frozen=True)
class Navigation:
    for_users: Links
    for_admins: Links
