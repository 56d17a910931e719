"""`glassdesk ask`. The answer goes to standard output, and all else to standard error."""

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
from glassdesk.features.uploads.service import Uploads, call_to_open
from glassdesk.runtime.runtime import Runtime
from glassdesk.web.forms import FormField, fields_of, values_from
from glassdesk.web.views.wording import argument_fields, headline, not_found, origin_words, receipt
from glassdesk.wiring import build_runtime


async def ask(settings: Settings, question: str, name: str | None, files: Sequence[Path]) -> bool:
    cancel_on_signals()
    for name_of_log in ("glassdesk.gate", "glassdesk.runtime.run"):  # the steps are shown anyway
        logging.getLogger(name_of_log).setLevel(logging.WARNING)
    async with build_runtime(settings).running() as runtime:
        user = await (runtime.accounts.named(name) if name else runtime.accounts.first_admin())
        uploads = [await runtime.service(Uploads).add(user, file.name, file.read_bytes(), Spelling()) for file in files]
        run = await runtime.sessions.start(
            user, question, caller="cli", attached=[call_to_open(each.name) for each in uploads]
        )
        try:
            async for batch in run.feed.follow():
                for event in batch:
                    _show_event(event)
                    if isinstance(event, StepEvent) and event.type == "person_needed":
                        await (_answer if event.step.question else _decide)(runtime, user, event.step)
        finally:
            await run.cancel()
        report = await runtime.sessions.report(user, run.id)
    for line in filter(None, [*(line for line, _step in receipt(report.steps)), not_found(report.figures)]):
        show(line, sys.stderr)
    return report.status == "done"


def _show_event(event: Event) -> None:
    match event:
        case Text():
            show(event.text, sys.stdout, end="")
        case Said(type="notice"):
            show(event.text, sys.stderr)
        case StepEvent(type="step_ended" | "person_needed", step=step):
            asked = step.approval if step.status == "waiting" and not step.question else None
            fields = zip(argument_fields(step), origin_words(step), strict=True)
            lines = [
                f"{name}: {value}" + (f"  ({origin})" if asked and origin else "")
                for (name, value), (origin, _tone) in fields
            ]
            lines += [*filter(None, [asked.rule]), *asked.warnings] if asked else []
            if step.result:
                lines.append(f"→ {step.result[:500]}")
            show("\n    ".join([f"• {headline(step)}", *lines]), sys.stderr)
        case RunEnded():
            show("", sys.stdout)
            if event.error:
                show(event.error, sys.stderr)


async def _decide(runtime: Runtime, user: User, step: Step) -> None:
    assert step.approval
    if step.approval.approvers:
        show(_("Someone from %(group)s must decide this, in their inbox.", group=step.approval.approvers), sys.stderr)
        return
    approved = await _agrees(_("Approve the rehearsal? [y/N]") if step.approval.simulated else _("Approve? [y/N]"))
    with suppress(Conflict):  # it has expired, or was decided in the inbox: the step will say so
        await runtime.gate.decide(user, step.approval.id, "approve" if approved else "reject")


async def _answer(runtime: Runtime, user: User, step: Step) -> None:
    """Secrets and sign-ins are given once in the chat, and then hold here too."""
    question = step.question
    assert question
    show(f"{question.message}\n{question.url}" if question.kind == "link" else question.message, sys.stderr)
    if question.kind in ("secrets", "sign_in"):
        show(_("Connect it once in the chat, under Tools, and ask again."), sys.stderr)
    else:
        while await _agrees(_("Answer it? [y/N]") if question.kind == "form" else _("Done there? [y/N]")):
            try:
                values = values_from(question.form, [await _read(field) for field in fields_of(question.form)])
                await runtime.gate.answer(user, question.id, Answer(action="accept", values=values))
                return
            except Invalid as error:
                show(str(error), sys.stderr)
    await runtime.gate.answer(user, question.id, Answer(action="decline"))


async def _read(field: FormField) -> tuple[str, str]:
    options = ", ".join(f"{place} = {words}" for place, (_value, words) in enumerate(field.options))
    show(f"{field.label}{f' ({options})' if options else ''}: ", sys.stderr, end="")
    return field.key, (await _read_line()).strip()


async def _agrees(question: str) -> bool:
    show(question + " ", sys.stderr, end="")
    return (await _read_line()).strip().lower() in ("y", "yes")


async def _read_line() -> str:
    """In a daemon thread, which Ctrl-C does not have to wait for."""
    line: Future[str] = Future()
    line.set_running_or_notify_cancel()
    threading.Thread(target=lambda: line.set_result(sys.stdin.readline()), daemon=True).start()
    return await asyncio.wrap_future(line)
