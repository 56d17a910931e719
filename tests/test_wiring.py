"""The wiring leaves out no built-in server. Other tests take the servers from it, and so would not notice."""

from tests.support.built_in import built_in_servers, usable_built_in_servers

USABLE_AT_ONCE = {
    *("charts", "data", "desk", "mailer", "memories", "nutrition"),
    *("reports", "sandbox", "schedules", "uploads", "workflows"),
}


def test_the_released_built_in_servers_are_wired_and_only_web_search_must_be_set_up():
    released = USABLE_AT_ONCE | {"web_search"}

    assert released <= set(built_in_servers())
    assert released & set(usable_built_in_servers()) == USABLE_AT_ONCE
