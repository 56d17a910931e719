"""A report that is made again in other words keeps what it showed."""

import re

import pytest

from glassdesk.store import files
from tests.support import scripted_model
from tests.support.in_process import ask
from tests.support.samples import text_of

pytestmark = pytest.mark.slow


async def test_a_reworded_report_keeps_its_chart_and_writes_amounts_and_ids_apart(runtime, model):
    call, sql = scripted_model.Call, "SELECT 'May' AS m, 20481 AS invoice, 176366.84157 AS avg_per_month"
    drafts = [call("reports__make_report", title="Sales", markdown=words) for words in ("One", "Two")]
    model.play(call("data__query", sql=sql), call("charts__draw_chart", kind="bar", title="Bars"), *drafts, "Done")
    last = (await ask(runtime)).steps[-1]
    pdf = await runtime.db.run(files.get_owned, (await runtime.accounts.first_admin()).id, last.files[0].id)

    assert re.search("Two.*Bars.*May 20481 176,366.84", text_of(pdf.content))
