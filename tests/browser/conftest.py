import re

import pytest
from playwright.sync_api import Error, sync_playwright

from tests.support.browser import launch, ready
from tests.support.desk import PASSWORD

# The browser's driver matches a pattern itself, while a function would bring every request here.
ANOTHER_HOST = re.compile(r"^(?!http://127\.0\.0\.1:)")


# Not for the session: while Playwright is open, no other test could run an event loop.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            browser = launch(playwright)
        except Error:
            pytest.skip("No Chromium was found: install one, or name it in CHROMIUM.")
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """Pages with cookies of their own. None may throw, or get anything from another host."""
    contexts, faults = [], []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(**options):
        contexts.append(context := browser.new_context(viewport={"width": 1280, "height": 900}, **options))
        context.route(ANOTHER_HOST, refuse)
        context.on("weberror", lambda error: faults.append(error.error.message))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page, desk, user):
    (page := signed_in(new_page(), desk, user.name)).goto(desk.url)
    return ready(page)


@pytest.fixture
def admin_page(new_page, desk):
    """Still blank, since most tests begin on an admin page."""
    return signed_in(new_page(), desk, desk.new_user("admin").name)


def signed_in(page, desk, name):
    assert page.request.post(f"{desk.url}/login", form={"username": name, "password": PASSWORD}).ok
    return page
