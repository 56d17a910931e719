from playwright.sync_api import expect

from tests.support.browser import answers, ready, say, sign_in, steps
from tests.support.desk import NOWHERE
from tests.support.scripted_model import LOOK_UP, PASSES_CHECK, Refusal, echo

NOTHING_SET = dict.fromkeys(["GLASSDESK_MODEL", "OPENAI_API_KEY", "OPENAI_BASE_URL", "GLASSDESK_ADMIN_TOKEN"])


def test_the_link_makes_the_admin_once_and_one_click_calls_a_tool(own_desk, new_page, model):
    desk = own_desk(GLASSDESK_ADMIN_TOKEN=None)
    model.play(LOOK_UP, echo)
    (page := new_page()).goto(desk.setup_link)
    ready(page).get_by_role("button", name="Check an order").click()
    expect(steps(page)).to_contain_text("Orders · Get order details")

    (stranger := new_page()).goto(desk.setup_link)
    expect(stranger.get_by_role("alert")).to_contain_text("has been used")
    sign_in(stranger, desk, "admin", "admin")
    expect(stranger.locator("form")).to_contain_text("The name or the password is wrong.")

    page.get_by_role("link", name="Set a password").click()
    page.get_by_label("New password").fill("a good password")
    page.get_by_label("Type it again").fill("a good password")
    page.get_by_role("button", name="Save password").click()
    expect(page.get_by_role("status")).to_have_text("Your password is saved.")
    desk.restart()
    assert desk.log.read_text().count("/setup?token=") == 1
    sign_in(stranger, desk, "admin", "a good password")
    ready(stranger)


def test_with_no_key_the_page_states_the_download_and_a_provider_can_be_connected(own_desk, new_page, model):
    desk = own_desk(**NOTHING_SET)
    (page := new_page()).goto(desk.setup_link)
    expect(page.locator("#gd-notices")).to_contain_text("6.2 GB")
    assert not (desk.folder / "cache").exists()
    say(page, "Hello")
    expect(answers(page).last).to_contain_text(f"could not be downloaded from {NOWHERE}")

    page.get_by_role("link", name="Connect a provider instead").click()
    form = page.locator("#main")
    form.get_by_label("Provider").select_option("openai")
    form.get_by_label("Address").fill(model.url)
    form.get_by_label("API key").fill("sk-typed-on-the-page")
    model.play(Refusal(401), *PASSES_CHECK, "Hello from the provider")
    form.get_by_role("button", name="Test").click()
    expect(page.get_by_role("alert")).to_contain_text("refused the API key")
    form.get_by_role("button", name="Test").click()
    expect(page.get_by_role("status")).to_contain_text("The test passed")
    form.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")

    desk.restart()
    page.reload()
    assert "sk-typed" not in page.content() + desk.log.read_text()
    assert b"sk-typed" not in desk.stored_bytes()
    page.goto(desk.url)
    say(page, "Hello")
    expect(answers(page).last).to_have_text("Hello from the provider")
    assert model.keys == ["sk-typed-on-the-page"] * 4

    page.goto(f"{desk.url}/admin/model")
    form.get_by_label("Address").fill(f"{model.url}/elsewhere")
    form.get_by_role("button", name="Test").click()
    expect(page.get_by_role("alert")).to_be_visible()
    assert model.keys[-1] == "none"

    fallback = page.locator("#fallback")
    fallback.get_by_label("Provider").select_option("openai")
    fallback.get_by_label("Address").fill(model.url)
    fallback.get_by_label("Input price").fill("1000")
    fallback.get_by_label("Output price").fill("0")
    fallback.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Saved.")
    model.play(Refusal(401), "From the fallback")
    page.goto(desk.url)
    say(page, "Hello")
    expect(answers(page).last).to_have_text("From the fallback")
    expect(page.get_by_text("15 tokens · $0.0100")).to_be_visible()


def test_a_new_chat_offers_the_sample_files(desk, user, new_page):
    sign_in(page := new_page(), desk, user.name)
    with page.expect_download() as download:
        ready(page).get_by_role("link", name="Supplier's price list").click()

    assert download.value.path().read_text().startswith("sku,description,new_cost,currency\nSKU-1001,")
