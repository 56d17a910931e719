"""What the gate adds to a read, with its step and both audit entries committed. The tool itself does nothing."""

import time
from statistics import median

from glassdesk.core.tools import Result
from glassdesk.gate.request import Call
from glassdesk.store import servers
from glassdesk.wiring import build_runtime
from tests.support.in_process import settings_in
from tests.support.till import Till

CALLS = 300


async def cost_of_a_read(folder):
    """The median, in milliseconds."""
    seconds = []

    async def calls(context):
        for _call in range(CALLS):
            began = time.perf_counter()
            step = await runtime.gate.call(Call("till", "balance", {"account": "A-1"}), context.ctx)
            seconds.append(time.perf_counter() - began)
            assert step.status == "ok"
        return Result("Done")

    async with build_runtime(settings_in(folder)).running() as runtime:
        await runtime.db.run(servers.put, {"till": {}})
        runtime.gate.catalogue.sources.append(till := Till(runtime))
        till.replies = [calls]  # so that they have a run to be part of
        await till.use(await runtime.accounts.first_admin(), "balance")
    assert len(seconds) == CALLS
    return median(seconds) * 1000
