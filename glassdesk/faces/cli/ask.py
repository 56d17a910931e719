"""Implements `glassdesk ask`. The answer goes to standard output, and all else to standard error."""

import asyncio
import logging
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.events import Event, RunEnded, Said, StepEvent, Text
from glassdesk.core.i18n import _
from glassdesk.core.questions import Answer
from glassdesk.core.settings import Settings
from glassdesk.core.steps import Step
from glassdesk.core.uploads import Spelling
from glassdesk.core.users import User
from glassdesk.faces.cli.terminal import cancel_on_signals, show
from glassdesk.faces.cli.users import find_user
from glassdesk.features.uploads.service import Uploads, call_to_open
from glassdesk.runtime.runtime import Runtime
from glassdesk.web.forms import FormField, fields_of, values_from
from glassdesk.web.views.origins import describe_origins
from glassdesk.web.views.receipts import describe_unsourced, receipt_of
from glassdesk.web.views.wording import argument_fields_of, headline_of
from glassdesk.wiring import build_runtime


async def ask(settings: Settings, question: str, user_name: str | None, files: Sequence[Path]) -> bool:
    cancel_on_signals()
    for logger_name in ("glassdesk.gate", "glassdesk.runtime.run"):  # the steps are shown anyway
        logging.getLogger(logger_name).setLevel(logging.WARNING)
    async with build_runtime(settings).running() as runtime:
        user = await find_user(runtime.accounts, user_name)
        attached = []
        for file in files:
            upload = await runtime.service(Uploads).add(user, file.name, file.read_bytes(), Spelling())
            attached.append(call_to_open(upload.name))
        run = await runtime.sessions.start(user, question, caller="cli", attached=attached)
        try:
            async for batch in run.feed.follow():
                for event in batch:
                    _show_event(event)
                    if isinstance(event, StepEvent) and event.type == "person_needed":
                        await _ask_person(runtime, user, event.step)
        finally:
            await run.cancel()
        report = await runtime.sessions.report(user, run.id)
    for line, _step in receipt_of(report.steps):
        show(line, sys.stderr)
    unsourced = describe_unsourced(report.figures)
    if unsourced:
        show(unsourced, sys.stderr)
    return report.status == "done"


def _show_event(event: Event) -> None:
    match event:
        case Text():
            show(event.text, sys.stdout, end="")
        case Said(type="notice"):
            show(event.text, sys.stderr)
        case StepEvent(type="step_ended" | "person_needed", step=step):
            show(_describe_step(step), sys.stderr)
        case RunEnded():
            show("", sys.stdout)
            if event.error:
                show(event.error, sys.stderr)


def _describe_step(step: Step) -> str:
    """Describes a step in several lines. One that waits for approval also gets its origins, rule and warnings."""
    approval = step.approval if step.status == "waiting" and not step.question else None
    lines = [f"• {headline_of(step)}"]
    for (name, value), (origin, _tone) in zip(argument_fields_of(step), describe_origins(step), strict=True):
        if approval and origin:
            lines.append(f"{name}: {value}  ({origin})")
        else:
            lines.append(f"{name}: {value}")
    if approval:
        if approval.rule:
            lines.append(approval.rule)
        lines += approval.warnings
    if step.result:
        lines.append(f"→ {step.result[:500]}")
    return "\n    ".join(lines)


async def _ask_person(runtime: Runtime, user: User, step: Step) -> None:
    if step.question:
        await _answer(runtime, user, step)
    else:
        await _decide(runtime, user, step)


async def _decide(runtime: Runtime, user: User, step: Step) -> None:
    assert step.approval
    if step.approval.approvers:
        show(_("Someone from %(group)s must decide this, in their inbox.", group=step.approval.approvers), sys.stderr)
        return
    prompt = _("Approve the rehearsal? [y/N]") if step.approval.simulated else _("Approve? [y/N]")
    approved = await _confirm(prompt)
    with suppress(Conflict):  # it has expired, or was decided in the inbox: the step will say so
        await runtime.gate.decide(user, step.approval.id, "approve" if approved else "reject")


async def _answer(runtime: Runtime, user: User, step: Step) -> None:
    """Puts a server's question to the user. Secrets and sign-ins are given once in the chat, and then hold here too."""
    question = step.question
    assert question
    show(question.message, sys.stderr)
    if question.kind == "link":
        show(str(question.url), sys.stderr)
    if question.kind in ("secrets", "sign_in"):
        show(_("Connect it once in the chat, under Tools, and ask again."), sys.stderr)
    else:
        prompt = _("Answer it? [y/N]") if question.kind == "form" else _("Done there? [y/N]")
        while await _confirm(prompt):
            try:
                values = values_from(question.form, [await _read_field(field) for field in fields_of(question.form)])
                await runtime.gate.answer(user, question.id, Answer(action="accept", values=values))
                return
            except Invalid as error:
                show(str(error), sys.stderr)
    await runtime.gate.answer(user, question.id, Answer(action="decline"))


async def _read_field(field: FormField) -> tuple[str, str]:
    options = ", ".join(f"{place} = {words}" for place, (_value, words) in enumerate(field.options))
    prompt = f"{field.label} ({options})" if options else field.label
    show(f"{prompt}: ", sys.stderr, end="")
    return field.key, (await _read_line()).strip()


async def _confirm(question: str) -> bool:
    show(question + " ", sys.stderr, end="")
    return (await _read_line()).strip().lower() in ("y", "yes")


async def _read_line() -> str:
    """Reads a line in a daemon thread, which Ctrl-C does not have to wait for."""
    line: Future[str] = Future()
    line.set_running_or_notify_cancel()
    threading.Thread(target=lambda: line.set_result(sys.stdin.readline()), daemon=True).start()
    return await asyncio.wrap_future(line)
