"""The header leaves out no link. Other tests take the links from the product, and so would not notice."""

from glassdesk.faces.routes import navigation

FOR_USERS = ["Inbox", "Files", "Knowledge", "Routines", "Schedules", "Memories", "Account"]


def test_a_user_has_the_released_links_in_their_order_and_none_to_an_admins_page():
    links = navigation().for_users

    assert [words for words in links.values() if words in FOR_USERS] == FOR_USERS
    assert [path for path in links if path.startswith("/admin")] == []
