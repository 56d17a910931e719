"""The sample servers share one process, which runs only while one of them is on."""

import psutil
import pytest

from glassdesk.features.samples.service import SampleCompany
from tests.support.in_process import use


def processes_for(folder):
    children = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    ours = [child for child in children if child.cmdline() and child.cmdline()[-1].endswith(".py")]
    return [child for child in ours if child.environ().get("GLASSDESK_DATA_DIR") == str(folder / "data")]


@pytest.mark.slow
async def test_each_is_switched_alone_all_outlive_a_crash_and_the_last_ends_the_process(running, tmp_path):
    async with running(demo=True) as runtime:
        toolbox = runtime.toolbox
        samples = [server for server in toolbox.servers.values() if server.is_sample]
        await toolbox.settled()
        assert [server.status for server in samples] == ["up"] * 4
        [first] = processes_for(tmp_path)

        await toolbox.switch("orders", False)
        assert (await use(runtime, "orders", "get_order_details", order_id="ORD-123456")).status == "denied"
        assert (await use(runtime, "support", "list_tickets")).status == "ok"
        await toolbox.switch("orders", True)
        assert "DELIVERED" in (await use(runtime, "orders", "get_order_details", order_id="ORD-123456")).result
        assert processes_for(tmp_path) == [first]

        samples = [server for server in toolbox.servers.values() if server.is_sample]
        first.kill()
        await runtime.changes.until(lambda: all(each.last_error and each.status == "up" for each in samples), 60)
        assert (await use(runtime, "inventory", "get_product_stock", product_id="A001")).status == "ok"
        assert len(processes_for(tmp_path)) == 1

        await runtime.service(SampleCompany).switch(False)
        await toolbox.close()  # which waits for those that are closing
        assert processes_for(tmp_path) == []
