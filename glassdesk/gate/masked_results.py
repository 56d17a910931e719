"""Masks what a call gave back, before the model, a page or the audit log sees it."""

import asyncio
import codecs
import hashlib
import json
from dataclasses import asdict, replace
from typing import Any

from sqlmodel import Session

from glassdesk.core import rows
from glassdesk.core.bounds import look_through
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.exchanges import abridged
from glassdesk.core.masking.masker import IssueIds, Masker, PatternTooSlow
from glassdesk.core.masking.placeholders import Issuer, may_hold_masks
from glassdesk.core.masking.places import plain_arguments
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import Arguments, File, Link
from glassdesk.gate.placeholders import secrets_for
from glassdesk.gate.request import Next, Request
from glassdesk.store import masks, steps
from glassdesk.store.masks import MaskedRow
from glassdesk.store.transactions import glancing
from glassdesk.toolbox.results import MAX_TEXT_LENGTH, WHOLE_TEXT

# A result this short is masked sooner than a thread could be woken for it.
SHORT_RESULT = 2000

_TEXT_TYPES = ("json", "xml", "yaml", "javascript", "csv", "toml", "sql", "x-sh")


async def mask_results(request: Request, proceed: Next) -> Outcome:
    outcome = await proceed(request)
    # Both are read afresh, since an admin or an approver may have changed them while the call waited.
    masker, sealed = await request.db.run(_masker_and_arguments, request.call.id)
    sent = request.db.vault.open(sealed)
    arguments = sent if isinstance(sent, dict) else {}
    masker = await look_through(masker.with_secrets_of, arguments)
    if await look_through(may_hold_masks, arguments):
        secrets = await secrets_for(arguments, masker, request.ctx.user.id, request.db)
        masker = masker.with_known(secret.value for secret in secrets.values())
        outcome = replace(outcome, exchange=[_with_arguments(message, arguments) for message in outcome.exchange])

    is_quick = len(outcome.result) < SHORT_RESULT and not (outcome.files or masker.rules.patterns)
    if is_quick:
        masked, row = _mask(outcome, request, arguments, masker)
    else:
        masked, row = await asyncio.to_thread(_mask, outcome, request, arguments, masker)
    if row:
        await request.db.run(masks.keep, row)
    return masked


@glancing
def _masker_and_arguments(session: Session, step_id: str) -> tuple[Masker, str]:
    return masks.masker(session), steps.sealed_arguments(session, step_id)


def _with_arguments(message: dict[str, Any], arguments: Arguments) -> dict[str, Any]:
    """Gives the inspector a request with its placeholders, and not the secrets that took their place."""
    if "arguments" not in message.get("params", {}):
        return message
    return message | {"params": message["params"] | {"arguments": arguments}}


def _mask(outcome: Outcome, request: Request, arguments: Arguments, masker: Masker) -> tuple[Outcome, MaskedRow | None]:
    """Returns the masked outcome, and the secrets to keep for its placeholders."""
    if any(file.media_type == rows.ROWS_TYPE for file in outcome.files):
        # A table is made of what was masked before, where each number was seen among its neighbours.
        masker = replace(masker, suspects_numbers=False)
    read = plain_arguments(arguments)
    issuer = Issuer(lambda: _key_of(outcome, request, read))
    issue_ids = issuer.issue_ids if _can_be_written_back(outcome, request) else None
    try:
        files = [_mask_file(file, masker, issue_ids) for file in outcome.files]
        if files and files[-1].name == WHOLE_TEXT and len(outcome.result) > MAX_TEXT_LENGTH:
            result = _cut_again(outcome.result, files[-1])
        else:
            result = masker.mask_or_raise(outcome.result, issue_ids)
    except PatternTooSlow as error:
        status = "error" if outcome.status in ("ok", "cached") else outcome.status
        return replace(outcome, status=status, tool_ran=True, result=str(error), files=(), links=(), exchange=()), None

    links = [Link(masker.mask_text(link.name), masker.mask_text(link.uri)) for link in outcome.links]
    exchange = [abridged(masker.mask_value(message), margin=0) for message in outcome.exchange]
    masked = replace(outcome, result=result, files=files, links=links, exchange=exchange)
    if not issuer.secrets:
        return masked, None
    kept = {"arguments": read, "secrets": {id: asdict(secret) for id, secret in issuer.secrets.items()}}
    sealed = request.db.vault.seal(kept)
    return masked, MaskedRow(step_id=request.call.id, user_id=request.ctx.user.id, prefix=issuer.prefix, sealed=sealed)


def _can_be_written_back(outcome: Outcome, request: Request) -> bool:
    """Only a server's own reply has secrets that could go back to it."""
    if outcome.status not in ("ok", "cached"):
        return False
    return not any(tool.is_builtin for tool in request.catalogue.named(request.call.server, request.call.tool))


def _key_of(outcome: Outcome, request: Request, read: dict[str, str]) -> str:
    digest = hashlib.sha256(json.dumps(outcome.result).encode())
    for file in outcome.files:
        digest.update(file.content)
    call = request.call
    return request.db.vault.sign(
        ["placeholders", request.ctx.user.id, call.server, call.tool, read, digest.hexdigest()]
    )


def _cut_again(cut_result: str, masked_whole: File) -> str:
    """The cut may have gone through a secret or a record, so the beginning is taken from the masked whole."""
    notice = cut_result.rpartition("\n")[2]
    beginning = masked_whole.content[: MAX_TEXT_LENGTH * 4].decode(errors="ignore")[:MAX_TEXT_LENGTH]
    return f"{beginning}\n{notice}"


def _mask_file(file: File, masker: Masker, issue_ids: IssueIds | None) -> File:
    file = replace(file, name=masker.mask_text(file.name))
    if file.media_type == rows.ROWS_TYPE:
        return replace(file, content=rows.change_records(file.content, masker.mask_or_raise))
    is_text = file.media_type.startswith("text/") or file.media_type.endswith(_TEXT_TYPES)
    if not is_text or file.media_type == CHART_TYPE:  # a chart is drawn from what was masked before
        return file

    is_utf16 = file.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding, errors = ("utf-16", "replace") if is_utf16 else ("utf-8", "surrogateescape")
    text = file.content.decode(encoding, errors)
    masked = masker.mask_or_raise(text, issue_ids)
    return file if masked == text else replace(file, content=masked.encode(encoding, errors))
