"""A time is shown in the zone of whoever reads it."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from glassdesk.core.time_zones import choose_zone, using_zone
from glassdesk.web.dependencies import ZONE_COOKIE
from glassdesk.web.rendering import FOLDERS
from glassdesk.web.views.wording import format_time
from tests.support.pages import Pages


@pytest.mark.parametrize(
    ("zone", "month", "shown"),
    [
        ("Asia/Tokyo", 1, "2026-01-06 08:30 JST"),
        ("Europe/Berlin", 1, "2026-01-06 00:30 CET"),
        ("Europe/Berlin", 7, "2026-07-06 01:30 CEST"),
        ("America/Sao_Paulo", 1, "2026-01-05 20:30 UTC-03"),
        ("Etc/Unknown", 1, "2026-01-05 23:30 UTC"),
        ("Asia", 1, "2026-01-05 23:30 UTC"),
        ("", 1, "2026-01-05 23:30 UTC"),
    ],
)
def test_a_time_is_written_in_the_zone_and_names_it(zone, month, shown):
    with using_zone(choose_zone(zone)):
        assert format_time(datetime(2026, month, 5, 23, 30, tzinfo=UTC)) == shown


async def test_a_page_takes_the_browsers_zone_or_else_the_one_last_seen(runtime):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        await runtime.accounts.note_browser(pages.user, "Asia/Tokyo", "en")
        assert " JST" in (await pages.get("/admin/audit/setup")).text
        assert "A day ends at 09:00 JST." in (await pages.get("/admin/controls")).text

        pages.cookies[ZONE_COOKIE] = "Asia/Kolkata"
        assert " IST" in (await pages.get("/admin/audit/setup")).text


# At any hour, the day differs from UTC's in one of these.
@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
async def test_the_audit_log_is_filtered_by_the_readers_days(runtime, zone):
    async with Pages(runtime) as pages:
        first_day = datetime.now(ZoneInfo(zone)).date()
        await pages.sign_in_as_new_admin("zoe")
        day_after = datetime.now(ZoneInfo(zone)).date() + timedelta(days=1)
        pages.cookies[ZONE_COOKIE] = zone

        page = await pages.get(f"/admin/audit/setup?since={first_day}&until={day_after}")

    assert "zoe" in page.text.partition('id="entries"')[2]


def test_no_template_writes_a_time_by_itself():
    templates = [template for folder in FOLDERS for template in folder.glob("*.html")]

    assert [template.name for template in templates if "%H:%M" in template.read_text()] == []
