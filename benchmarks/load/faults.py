"""Two replicas behind nginx, under a steady load of payments, while one thing after another fails.

Usage: python -m benchmarks.load.faults. It exits with 1 if a promise is broken.
"""

import asyncio
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx

from benchmarks.load import stand_ins
from benchmarks.load.ours import settings_for
from tests.support.cluster import Cluster
from tests.support.desk import SERVE
from tests.support.loopback import free_port
from tests.support.postgres import Postgres

MESSAGES_A_SECOND, BEFORE_SECONDS, PROMISED_SECONDS = 5, 6, 30
DOWN_SECONDS, PAUSE_SECONDS, OUTAGE_SECONDS = 5, 15, 70


class Cable:
    """To the MCP server."""

    def __init__(self, target):
        self.port, self._target, self._ends = free_port(), target, []

    async def plug(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", self.port)

    def cut(self):
        self._server.close()
        while self._ends:
            self._ends.pop().transport.abort()

    async def _carry(self, near_in, near_out):
        async def copy(reader, writer):
            with suppress(ConnectionError):
                while piece := await reader.read(65536):
                    writer.write(piece)
            writer.close()

        far_in, far_out = await asyncio.open_connection("127.0.0.1", self._target)
        self._ends += [near_out, far_out]
        await asyncio.gather(copy(near_in, far_out), copy(far_in, near_out))


def faults_of(cluster, postgres, cable):
    """Each returns at the moment of recovery. A killed replica stays away until its runs have been judged."""

    async def kill():
        cluster.a.stop(kill=True)

    async def pause():
        cluster.a.process.suspend()
        await asyncio.sleep(PAUSE_SECONDS)
        cluster.a.process.resume()

    async def restart(seconds=DOWN_SECONDS):
        await asyncio.to_thread(postgres.stop)
        await asyncio.sleep(seconds)
        await asyncio.to_thread(postgres.start)

    async def both():
        await kill()
        await restart(OUTAGE_SECONDS)

    async def cut():
        cable.cut()
        await asyncio.sleep(DOWN_SECONDS)
        await cable.plug()

    faults = {"kill -9 a replica": kill, "pause a replica": pause, "crash PostgreSQL": restart}
    return faults | {"kill -9, and a long outage of PostgreSQL": both, "cut the server": cut}


async def under_load(api, fault, invoices):
    """Returns the invoice of each accepted run, how many were not accepted, and when it recovered."""

    async def send(invoice):
        with suppress(httpx.TransportError):
            api.cookies.clear()  # so that nginx spreads them
            reply = await api.post("/agent/chat", json={"message": f"Pay {invoice} slowly", "wait": False})
            if reply.is_success:
                accepted[reply.json()["id"]] = invoice

    async def keep_sending():
        while True:
            sending.append(asyncio.create_task(send(f"INV-{next(invoices)}")))
            await asyncio.sleep(1 / MESSAGES_A_SECOND)

    accepted, sending, load = {}, [], asyncio.create_task(keep_sending())
    await asyncio.sleep(BEFORE_SECONDS)
    await fault()
    recovered = time.monotonic()
    await asyncio.sleep(2)
    load.cancel()
    await asyncio.gather(*sending)
    return accepted, len(sending) - len(accepted), recovered


async def settled(api, run_id):
    for _look in range(120):
        reply = await api.get(f"/api/runs/{run_id}")
        if reply.status_code == 404 or (reply.is_success and reply.json()["status"] != "running"):
            break
        await asyncio.sleep(0.5)
    return reply.json() if reply.is_success else None


async def judge(name, api, services, accepted, refused, recovered):
    runs = {invoice: await settled(api, run_id) for run_id, invoice in accepted.items()}
    seconds, paid = time.monotonic() - recovered, Counter((await api.get(f"{services.model_url}/payments")).json())
    steps = {invoice: [step["status"] for step in run["steps"]] for invoice, run in runs.items() if run}
    broken = {
        "lost": len(runs) - len(steps),
        "doubled": sum(times > 1 for times in paid.values()),
        "false steps": sum(
            not s.count("ok") <= paid[i] <= s.count("ok") + s.count("unknown") for i, s in steps.items()
        ),
    }
    endings = Counter(f"{run['status']} {'+'.join(steps[invoice])}" for invoice, run in runs.items() if run)
    print(f"{name}: {len(runs)} accepted, {refused} not; {broken}; settled after {seconds:.0f} s; {dict(endings)}")
    has_worked = any(run and run["answer"] == stand_ins.ANSWER for run in runs.values())
    return has_worked and not any(broken.values()) and seconds <= PROMISED_SECONDS


async def main(cluster, postgres, services):
    await (cable := Cable(httpx.URL(services.mcp_url).port)).plug()
    await asyncio.to_thread(cluster.admin.add_server, "bank", {"url": f"http://127.0.0.1:{cable.port}/bank"})
    cluster.admin.set_tool("bank", "pay", policy="allow")
    cluster.admin.add_rule(
        server="bank", conditions=[{"argument": "invoice", "test": "is", "value": "HELD"}], policy="ask"
    )
    invoices, held, waiting = count(), [], await asyncio.to_thread(cluster.b.admin.chat, "Pay HELD")
    async with httpx.AsyncClient(base_url=cluster.url, headers=cluster.admin.headers, timeout=60) as api:
        for name, fault in faults_of(cluster, postgres, cable).items():
            held.append(await judge(name, api, services, *await under_load(api, fault, invoices)))
            if cluster.a.process.poll() is not None:
                await asyncio.to_thread(cluster.a.start)
                await asyncio.sleep(10)  # until nginx tries it again
    await asyncio.to_thread(cluster.b.admin.ok, "POST", "/api/servers/bank/refresh")
    held.append((await asyncio.to_thread(cluster.b.admin.approve_all, waiting))["answer"] == stand_ins.ANSWER)
    print(f"An approval that waited through all of that {'went through' if held[-1] else 'WAS LOST'}.")
    cable.cut()
    await asyncio.sleep(0.1)  # for its tasks to end
    verified = cluster.a.cli("audit", "verify")
    print(verified.stdout, verified.stderr, "".join(cluster.log.partition("Traceback")[1:])[:8000], sep="")
    return all(held) and verified.returncode == 0


if __name__ == "__main__":
    with (
        stand_ins.running() as services,
        tempfile.TemporaryDirectory() as folder,
        Postgres(syncs=True) as postgres,
        Cluster(Path(folder), postgres.new_database(), command=SERVE, **settings_for(services)) as cluster,
    ):
        sys.exit(not asyncio.run(main(cluster, postgres, services)))
