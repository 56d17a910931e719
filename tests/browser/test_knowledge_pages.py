import json

from playwright.sync_api import expect

from tests.support.browser import say
from tests.support.scripted_model import Call


def cite(result):
    passage, _end = json.JSONDecoder().raw_decode(result, result.index('{"document"'))
    return f'It is "repaid up to 180 euros" [travel.txt, p. 2]({passage["link"]}).'


def test_a_user_fills_a_collection_asks_it_and_opens_the_citation(page, desk, model):
    page.goto(f"{desk.url}/knowledge")
    page.get_by_label("Name").fill("Policies")
    page.get_by_role("button", name="Add", exact=True).click()
    contents = {"travel.txt": b"Welcome.\fLodging is repaid up to 180 euros <b>a night</b>.", "torn.pdf": b"torn"}
    files = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in contents.items()]
    page.get_by_label("Add documents").set_input_files(files)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("Documents ready: 1")).to_be_visible()
    expect(page.locator(".entry:has(.cause)")).to_contain_text("torn.pdf")

    model.play(Call("knowledge__search", query="lodging"), cite)
    page.goto(desk.url)
    say(page, "What may a hotel cost?")
    expect(page.get_by_text("stands in travel.txt, page 2")).to_be_visible()
    expect(page.get_by_role("link", name="travel.txt, page 2")).to_be_visible()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="travel.txt, p. 2").click()
    expect(opened.value.locator("mark")).to_have_text("Lodging is repaid up to 180 euros <b>a night</b>.")
