"""The sidebar leaves out no link. Other tests take the links from the product, and so would not notice."""

import re

import pytest

from glassdesk.faces.routes import navigation
from glassdesk.web.navigation import Link
from glassdesk.web.rendering import FOLDERS
from tests.support.desk import ROOT

FOR_USERS = {"Inbox", "Changes", "Shared", "Files", "Knowledge", "Routines", "Schedules", "Memories"}


def test_a_user_has_the_released_links_and_none_to_an_admins_page():
    links = navigation().daily + navigation().occasional

    assert {link.words for link in links} >= FOR_USERS
    assert [link for link in links if link.path.startswith("/admin")] == []


def test_every_icon_of_a_link_or_a_template_is_bundled():
    links = navigation().daily + navigation().occasional
    for group in navigation().for_admins.values():
        links += group
    used = {link.icon for link in links}
    for folder in FOLDERS:
        for template in folder.glob("*.html"):
            used.update(re.findall(r'icon\("([\w-]+)"\)', template.read_text()))
    bundled = re.findall(r'<symbol id="([\w-]+)"', (ROOT / "public/icons.svg").read_text())

    assert used.difference(bundled) == set()


@pytest.mark.parametrize(
    ("link", "page", "is_current"),
    [
        ("/admin/servers", "/admin/server/tool", True),
        ("/admin/users", "/admin/use", False),
        ("/admin/use", "/admin/users", False),
        ("/inbox", "/inbox", True),
        ("/inbox", "", False),
    ],
)
def test_a_link_is_marked_on_its_own_pages_only(link, page, is_current):
    assert Link(link, "", "").leads_to(page) == is_current
