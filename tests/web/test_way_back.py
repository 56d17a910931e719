"""A link that is opened while signed out is remembered, and leads nowhere but to this site."""

from urllib.parse import quote

import pytest

from glassdesk.web.way_back import COOKIE
from tests.support.desk import PASSWORD, Client

AS_A_PAGE = {"Accept": "text/html"}


def sign_in_and_arrive(browser, user):
    browser.post("/login", data={"username": user.name, "password": PASSWORD}).raise_for_status()
    return browser.get("/").headers.get("location")


@pytest.mark.parametrize("link", ["/changes?q=a%26b&page=2", "/thread/abc", "/routines/%E6%9C%88%20end"])
def test_a_page_or_chat_opens_after_the_sign_in_and_only_once(desk, user, link):
    browser = Client(desk.url)
    assert browser.get(link, headers=AS_A_PAGE).headers["location"] == "/login"
    browser.get("/inbox")  # What a script asks for is not remembered.
    assert browser.get("/").status_code == 200
    assert sign_in_and_arrive(browser, user) == link
    assert browser.get("/").status_code == 200


def test_the_way_back_never_leaves_the_site(desk, user):
    cookie = desk.cookie_of(user.name)
    for link in ("https://other.example", "//other.example", "/\\other.example", "/\t/other.example", "javascript:1"):
        reply = Client(desk.url).get("/", headers={"Cookie": f"{cookie}; {COOKIE}={quote(link, safe='')}"})
        assert reply.headers["location"] == "/"
