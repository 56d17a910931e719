"""Implements `glassdesk eval`. Each case is a chat of its own, in rehearsal, which is deleted afterwards."""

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
from glassdesk.core.users import Author, User
from glassdesk.faces.cli.terminal import cancel_on_signals, show
from glassdesk.faces.cli.users import find_user
from glassdesk.features.evals.cases import EvalCase, read_cases
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.runtime import Runtime
from glassdesk.wiring import build_runtime


@dataclass(frozen=True)
class Attempt:
    run: RunReport
    first_word_seconds: float | None


async def evaluate(settings: Settings, content: bytes, user_name: str | None, threshold: float, verbose: bool) -> bool:
    cases = read_cases(content)
    passed = 0
    waits: list[float] = []
    cancel_on_signals()
    for logger_name in ("glassdesk.gate", "glassdesk.runtime.run"):
        logging.getLogger(logger_name).setLevel(logging.ERROR)
    async with build_runtime(settings).running() as runtime:
        user = await find_user(runtime.accounts, user_name)
        menu = await runtime.models.menu_for(Author(user.id))
        choice = menu.pick(None).choice
        show(_("Preparing %(model)s. Every write will only be simulated.", model=choice), sys.stderr)
        await runtime.toolbox.settled(user)
        if choice == runtime.models.choice:
            await runtime.warm_up.warm()
        for number, case in enumerate(cases, 1):
            attempt = await _try_case(runtime, user, case)
            faults = case.faults_of(attempt.run, datetime.now().astimezone().date())
            if not faults:
                passed += 1
            if attempt.first_word_seconds:
                waits.append(attempt.first_word_seconds)
            show(f"[{number}/{len(cases)}] {_describe_attempt(case, attempt, faults, verbose)}", sys.stdout)
    share = passed / len(cases)
    names = {"passed": passed, "n": len(cases), "share": 100 * share, "threshold": 100 * threshold}
    show(_("%(passed)d of %(n)d passed: %(share).1f%%. The threshold is %(threshold)g%%.", **names), sys.stdout)
    if waits:
        show(_("The median time to the first word was %(n).1f s.", n=statistics.median(waits)), sys.stdout)
    return share >= threshold


async def _try_case(runtime: Runtime, user: User, case: EvalCase) -> Attempt:
    sessions = runtime.sessions
    thread_id = None
    try:
        for message in [*case.before, case.message]:
            began = time.perf_counter()
            first_word = None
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


def _describe_attempt(case: EvalCase, attempt: Attempt, faults: list[str], verbose: bool) -> str:
    verdict = _("FAIL") if faults else _("ok")
    wait = attempt.first_word_seconds or 0
    lines = [f"{verdict:4} {wait:5.1f} s  {_as_one_line(case.message)}", *faults]
    if faults or verbose:
        lines.append(_("Answer: %(text)s", text=_as_one_line(attempt.run.answer)))
    return "\n        ".join(lines)


def _as_one_line(text: str) -> str:
    return " ".join(text.split())[:300]
