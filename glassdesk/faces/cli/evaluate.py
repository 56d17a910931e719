"""`glassdesk eval`. Each case is a chat of its own, in rehearsal, which is deleted afterwards."""

import logging
import statistics
import sys
import time
from dataclasses import dataclass
from datetime import datetime

from glassdesk.core.context import EVAL
from glassdesk.core.events import StepEvent, Text
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.users import User
from glassdesk.faces.cli.terminal import cancel_on_signals, show
from glassdesk.features.evals.cases import EvalCase, cases_in
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.runtime import Runtime
from glassdesk.wiring import build_runtime


@dataclass(frozen=True)
class Attempt:
    run: RunReport
    first_word_seconds: float | None


async def evaluate(settings: Settings, content: bytes, name: str | None, threshold: float, verbose: bool) -> bool:
    cases, passed, waits = cases_in(content), 0, list[float]()
    cancel_on_signals()
    for name_of_log in ("glassdesk.gate", "glassdesk.runtime.run"):
        logging.getLogger(name_of_log).setLevel(logging.ERROR)
    async with build_runtime(settings).running() as runtime:
        user = await (runtime.accounts.named(name) if name else runtime.accounts.first_admin())
        show(_("Preparing %(model)s. Every write will only be simulated.", model=runtime.models.choice), sys.stderr)
        await runtime.toolbox.settled(user)
        await runtime.warm_up.warm()
        for number, case in enumerate(cases, 1):
            attempt = await _attempt(runtime, user, case)
            faults = case.faults_of(attempt.run, datetime.now().astimezone().date())
            passed += not faults
            waits += filter(None, [attempt.first_word_seconds])
            verdict, wait = _("FAIL") if faults else _("ok"), f"{attempt.first_word_seconds or 0:5.1f} s"
            lines = [f"[{number}/{len(cases)}] {verdict:4} {wait}  {_one_line(case.message)}", *faults]
            lines += [_("Answer: %(text)s", text=_one_line(attempt.run.answer))] if faults or verbose else []
            show("\n        ".join(lines), sys.stdout)
    share = passed / len(cases)
    names = {"passed": passed, "n": len(cases), "share": 100 * share, "threshold": 100 * threshold}
    show(_("%(passed)d of %(n)d passed: %(share).1f%%. The threshold is %(threshold)g%%.", **names), sys.stdout)
    if waits:
        show(_("The median time to the first word was %(n).1f s.", n=statistics.median(waits)), sys.stdout)
    return share >= threshold


async def _attempt(runtime: Runtime, user: User, case: EvalCase) -> Attempt:
    sessions, thread_id = runtime.sessions, None
    try:
        for message in [*case.before, case.message]:
            began, first_word = time.perf_counter(), None
            run = await sessions.start(user, message, caller=EVAL, thread_id=thread_id, mode="rehearsal")
            thread_id = run.ctx.thread_id
            async for batch in run.feed.follow():
                if first_word is None and any(isinstance(event, Text) for event in batch):
                    first_word = time.perf_counter() - began
                if any(isinstance(event, StepEvent) and event.type == "person_needed" for event in batch):
                    await run.cancel()
        return Attempt(await sessions.report(user, run.id), first_word)
    finally:
        if thread_id:
            await sessions.delete_thread(user, thread_id)


def _one_line(text: str) -> str:
    return " ".join(text.split())[:300]
