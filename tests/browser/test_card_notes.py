"""A waiting card follows what an admin changes, and hides nothing of a long argument."""

from playwright.sync_api import expect

from tests.support.browser import card, say
from tests.support.scripted_model import Call


def test_a_waiting_card_shows_all_and_says_when_a_freeze_would_refuse_it(desk, page, model):
    model.play(Call("support__create_ticket", subject="Late", body="x" * 500 + "\n" * 50 + " " * 500 + "DELETE"))
    say(page, "Open a ticket")
    body = card(page).locator("dd[data-long]")
    expect(body).to_contain_text("DELETE")
    assert body.evaluate("dd => dd.scrollHeight <= dd.clientHeight + 2 && dd.scrollWidth <= dd.clientWidth + 2")

    desk.admin.control(frozen=True)
    expect(card(page).locator(".gd-warning").first).to_contain_text("refused even if it is approved")
    desk.admin.control(frozen=False)
    expect(card(page).locator(".gd-warning")).to_have_count(0)
