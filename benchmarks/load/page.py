"""The chat page beside Open WebUI's, in one Chromium: the bytes and the time until it can be used.

Usage: python -m benchmarks.load.page OPEN_WEBUI, with the open-webui command of an environment of its own.
"""

import asyncio
import json
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import httpx
from playwright.async_api import async_playwright

from benchmarks.load import stand_ins
from benchmarks.load.open_webui import OpenWebUI
from benchmarks.load.ours import Glassdesk
from benchmarks.load.relay import Relay
from tests.support.browser import QUIET, find_chromium

ROUNDS, MESSAGES = 5, 200
COLD, WARM, LONG = "First visit", "Later visit", f"A chat of {MESSAGES} messages"
LAST_QUESTION = f"And for the last time: {stand_ins.QUESTION}"
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
TYPED = "Hello"

# This runs in the page from its start, and gives the time of the first frame in which the page can be used.
# The box must take text, and in a long chat the last answer must have been drawn to its end.
_WATCH = """window.usable = new Promise((resolve) => {
  const [question, ending] = %s;
  function isUsable() {
    window.box = document.querySelector("#chat-input:read-write");
    if (!box?.checkVisibility({ visibilityProperty: true })) return false;
    return !question || document.body.textContent.split(question)[1]?.includes(ending);
  }
  function look() {
    if (isUsable()) setTimeout(() => resolve(performance.now()));
    else requestAnimationFrame(look);
  }
  requestAnimationFrame(look);
});"""


@dataclass(frozen=True)
class Site:
    name: str
    url: str
    long_chat: str
    cookies: dict
    storage: dict


async def fill_chat(product):
    chat = await product.chat()
    for _turn in range(MESSAGES // 2 - 1):
        await chat.turn()
    await chat.turn(LAST_QUESTION)
    await chat.close()


async def prepare_ours(product):
    await product.sign_up(1)
    await fill_chat(product)
    name, _equals, value = product.cookies[0].partition("=")
    url = product.desk.url
    async with httpx.AsyncClient(cookies={name: value}) as http:
        (thread,) = (await http.get(f"{url}/api/threads")).raise_for_status().json()
    return Site(product.name, url, f"/thread/{thread['id']}", {name: value}, {})


async def prepare_theirs(product):
    await product.sign_up(1)
    await fill_chat(product)
    signed_in = {"token": product.tokens[0]}
    async with httpx.AsyncClient(cookies=signed_in) as http:
        (chat,) = (await http.get(f"{product.url}/api/v1/chats/")).raise_for_status().json()
    return Site(product.name, product.url, f"/c/{chat['id']}", signed_in, signed_in)


async def visit(browser, relay, path="/", question=""):
    """Opens a new tab. Returns the milliseconds and the kilobytes until the page could be used."""
    page = await browser.new_page()
    await page.add_init_script(_WATCH % json.dumps([question, stand_ins.ANSWER[-40:]]))
    relay.received = 0
    await page.goto(relay.url + path, wait_until="commit")
    async with asyncio.timeout(180):
        milliseconds = await page.evaluate("window.usable")
    kilobytes = relay.received / 1000
    await wait_for_silence(relay)  # so that all is in the cache for the next visit
    await check_typing(page)
    await page.close()
    return milliseconds, kilobytes


async def wait_for_silence(relay):
    """Playwright's "networkidle" never comes while a request stays open."""
    before = None
    while relay.received != before:
        before = relay.received
        await asyncio.sleep(1.5)


async def check_typing(page):
    assert await page.evaluate("window.box.isConnected"), "The box that was timed has been replaced."
    box = page.locator("#chat-input")
    await box.press_sequentially(TYPED)
    assert TYPED in await box.evaluate("box => box.value ?? box.textContent")
    await box.clear()  # or the next visit would find a draft


async def measure_round(playwright, site, relay):
    """Each round has a new profile, with its cache on disk as a user's is."""
    with tempfile.TemporaryDirectory() as profile:
        browser = await playwright.chromium.launch_persistent_context(
            profile, executable_path=find_chromium(), args=[*QUIET, ONLY_LOOPBACK]
        )
        browser.set_default_timeout(180_000)
        cookies = [{"name": name, "value": value, "url": relay.url} for name, value in site.cookies.items()]
        await browser.add_cookies(cookies)
        await browser.add_init_script(f"Object.assign(localStorage, {json.dumps(site.storage)})")
        readings = {COLD: await visit(browser, relay)}
        # Chromium keeps a script's compiled code only from its second use.
        await visit(browser, relay, site.long_chat, LAST_QUESTION)
        readings[WARM] = await visit(browser, relay)
        readings[LONG] = await visit(browser, relay, site.long_chat, LAST_QUESTION)
        await browser.close()
    return readings


async def measure(sites, rounds=ROUNDS):
    """The sites take turns, so that a busy moment of the machine meets both. The first round only warms the servers."""
    readings = defaultdict(lambda: defaultdict(list))
    async with async_playwright() as playwright:
        for number in range(rounds + 1):
            for site in sites:
                async with Relay(site.url).running() as relay:
                    found = await measure_round(playwright, site, relay)
                if number == 0:
                    continue
                for kind, (milliseconds, kilobytes) in found.items():
                    readings[f"{kind}, ms"][site.name].append(milliseconds)
                    readings[f"{kind}, kB"][site.name].append(kilobytes)
    return readings


def report(readings):
    print(f"{'':30} {Glassdesk.name:>10} {OpenWebUI.name:>10}")
    for measure_name, values in readings.items():
        ours, theirs = median(values[Glassdesk.name]), median(values[OpenWebUI.name])
        verdict = "ahead" if ours < theirs else "BEHIND"
        print(f"{measure_name:30} {ours:10,.1f} {theirs:10,.1f}  {ours / theirs:.2f} of Open WebUI's: {verdict}")


async def main(folder, services, command):
    (folder / "theirs").mkdir()
    ours, theirs = Glassdesk(folder / "ours", services), OpenWebUI(command, folder / "theirs", services)
    with ExitStack() as stack:
        for product in (ours, theirs):
            product.start()
            stack.callback(product.stop)
        report(await measure([await prepare_ours(ours), await prepare_theirs(theirs)]))


if __name__ == "__main__":
    with stand_ins.running() as services, tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder), services, *sys.argv[1:]))
