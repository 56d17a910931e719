"""Masks a result before anything sees it. A step keeps its exact arguments encrypted, and shows masked ones."""

import asyncio
import re
from dataclasses import replace
from typing import Any

from sqlmodel import Session

from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.controls import Controls
from glassdesk.core.errors import Invalid
from glassdesk.core.exchanges import abridged
from glassdesk.core.i18n import _
from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import Arguments, File, Link
from glassdesk.gate.masking import MASK, Redactor
from glassdesk.gate.request import Next, Request
from glassdesk.store import preferences, steps
from glassdesk.store.database import Database
from glassdesk.store.transactions import glancing

# A result this short is masked sooner than a thread could be woken for it.
SMALL = 2000

_TEXT_TYPES = ("json", "xml", "yaml", "javascript", "csv")


async def redaction(request: Request, proceed: Next) -> Outcome:
    outcome = await proceed(request)
    controls, sealed = await request.db.run(_controls_and_arguments, request.call.id)  # both may have been changed
    redactor = Redactor.of(controls).knowing(request.db.vault.open(sealed))
    is_quick = len(outcome.result) < SMALL and not (outcome.files or controls.masked_patterns)
    return _masked(outcome, redactor) if is_quick else await asyncio.to_thread(_masked, outcome, redactor)


@glancing
def _controls_and_arguments(session: Session, step_id: str) -> tuple[Controls, str]:
    return preferences.controls(session), steps.sealed_arguments(session, step_id)


async def argument_columns(arguments: Arguments | str, db: Database) -> dict[str, Any]:
    redactor = Redactor.of(await db.run(preferences.controls))
    shown = redactor.value(arguments) if isinstance(arguments, dict) else {}
    return {"arguments": shown, "sealed_arguments": db.vault.seal(arguments)}


def unmasked(edited: Any, shown: Any, exact: Any) -> Any:
    """What a person has left as it was shown keeps its exact value."""
    if edited == shown and type(edited) is type(shown) and not isinstance(edited, dict | list):
        return exact
    if isinstance(edited, dict):
        shown, exact = (shown, exact) if isinstance(shown, dict) else ({}, {})
        return {name: unmasked(inner, shown.get(name), exact.get(name)) for name, inner in edited.items()}
    if isinstance(edited, list):
        pairs = list(zip(shown, exact, strict=True)) if isinstance(shown, list) and len(shown) == len(edited) else []
        return [unmasked(inner, *(pairs[place] if pairs else (None, None))) for place, inner in enumerate(edited)]
    if isinstance(edited, str) and MASK in edited:
        raise Invalid(
            _("A value that you changed has a masked part: type that part in full, or leave the value as it was.")
        )
    return edited


def _masked(outcome: Outcome, redactor: Redactor) -> Outcome:
    def file(of: File) -> File:
        of = replace(of, name=redactor.text(of.name))
        is_text = of.media_type.startswith("text/") or of.media_type.endswith(_TEXT_TYPES)
        if not is_text or of.media_type == CHART_TYPE:  # a chart is drawn from what was masked before
            return of
        text = of.content.decode(errors="surrogateescape")
        # A table goes in pieces, between which other threads can run.
        pieces = re.findall(r"(?:.+\n?){1,200}", text) if of.media_type == ROWS_TYPE else [text]
        text = "".join(map(redactor.text, pieces))
        return replace(of, content=text.encode(errors="surrogateescape"))

    links = [Link(redactor.text(link.name), redactor.text(link.uri)) for link in outcome.links]
    exchange = [abridged(redactor.value(message), margin=0) for message in outcome.exchange]
    files = list(map(file, outcome.files))
    return replace(outcome, result=redactor.text(outcome.result), files=files, links=links, exchange=exchange)
