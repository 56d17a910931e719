"""Drives the chat page as a person would."""

import os
import shutil

from playwright.sync_api import expect

from tests.support.desk import PASSWORD

expect.set_options(timeout=30_000)

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def launch(playwright):
    """A Chromium on PATH or in CHROMIUM, else Playwright's own."""
    names = [os.environ.get("CHROMIUM", "chromium-headless-shell"), "chromium", "chromium-browser", "google-chrome"]
    found = map(shutil.which, names)
    return playwright.chromium.launch(executable_path=next(filter(None, found), None), args=_QUIET)


def sign_in(page, desk, name, password=PASSWORD):
    page.goto(f"{desk.url}/login")
    page.get_by_label("Name").fill(name)
    page.locator("#password").fill(password)
    page.get_by_role("button", name="Sign In").click()


def ready(page):
    expect(page.locator("#gd-links a").first).to_be_visible()  # they come over the socket
    return page


def say(page, text):
    expect(page.locator("#chat-submit")).to_be_visible()
    ready(page).locator("#chat-input").fill(text)
    page.locator("#chat-submit").click()


def attach(page, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content.encode() if isinstance(content, str) else content}
    with page.expect_request_finished(lambda request: "/project/file" in request.url):
        page.locator("#upload-button-input").set_input_files(file)


def steps(page):
    return page.locator('[data-step-type="tool"]')


def answers(page):
    return page.locator(
        '[data-step-type="assistant_message"]:not(:has(.gd-receipt, .gd-answer-table, .gd-progress, .gd-applying))'
    )


def receipts(page):
    return page.get_by_role("region", name="Receipt")


def question(page):
    return page.locator(".gd-question")


def panel(page):
    return page.frame_locator("#gd-panel iframe")


def open_panel(page):
    page.locator("#gd-tools").get_by_role("button", name="Tools").click()
    return panel(page)


def card(page):
    return page.get_by_role("region", name="Needs your approval")
