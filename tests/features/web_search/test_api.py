"""The API says what web search needs."""


def test_web_search_is_off_until_it_is_set_up(desk, user):
    refusal = desk.admin.patch("/api/servers/web_search", json={"enabled": True})

    assert (desk.admin.server("web_search")["status"], user.tools("web_search")) == ("off", [])
    assert (refusal.status_code, "GLASSDESK_SEARXNG_URL" in refusal.text) == (409, True)
