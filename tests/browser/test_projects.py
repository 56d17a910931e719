from playwright.sync_api import expect

from tests.support.browser import answers, choose, go_to, ready, say

NAME = "Audit <b>2026</b>"


def test_a_user_makes_a_project_chats_in_it_pins_and_moves_the_chat_and_deletes_the_project(page, model):
    model.play("In euros.")
    go_to(page, "Projects")
    page.get_by_label("Name of a new project").fill(NAME)
    page.get_by_role("button", name="Create the project").click()
    page.get_by_label("Instructions").fill("Give all amounts in euros.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("It holds from the next message")).to_be_visible()
    page.get_by_role("link", name="New chat in this project").click()
    place = ready(page).locator("#gd-place")
    expect(place).to_have_text(NAME)
    page.locator("#chat-profiles").click()
    with page.expect_response("**/panel/*/project"):  # another assistant has another connection
        page.get_by_role("option", name="Data analyst").click()
    page.wait_for_url("**/?project=*")
    say(page, "What did we spend?")
    expect(answers(page).first).to_contain_text("In euros.")
    assert model.requests[-1]["messages"][0]["content"].endswith("Give all amounts in euros.")
    expect(page.locator(".gd-project-chats")).to_have_text("What did we spend?")

    choose(page, "Pin")
    expect(page.locator("#gd-pinned a")).to_have_text("What did we spend?")
    choose(page, "Take out of")
    expect(place).to_be_hidden()
    choose(page, NAME)
    expect(place).to_have_text(NAME)

    place.get_by_role("link").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete the project").click()
    expect(page.get_by_label("Name of a new project")).to_be_visible()
    go_to(page, "Chat")
    ready(page).locator("#gd-pinned a").click()
    expect(answers(page).first).to_contain_text("In euros.")
    expect(page.locator("#gd-project-list")).to_have_count(0)
