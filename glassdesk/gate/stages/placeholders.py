"""Decides what becomes of a mask in a call's arguments.

Its secret goes back unasked only to the server, record and field that it was read from. Anywhere else on that server
a person is asked. Any other call with a mask is refused, so that no mask ever takes the place of a real value.
"""

import asyncio
from collections import Counter
from dataclasses import replace

from glassdesk.core.bounds import look_through
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, Verdict, make_refusal
from glassdesk.core.tools import Arguments, title
from glassdesk.gate.request import Next, Request
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.text.masking.placeholders import PREFIX_LENGTH, MaskInUse, Secret, count_ids, masks_in, may_hold_masks
from glassdesk.text.masking.places import Access, is_same_place, plain_arguments

# One call can put back the secrets of this many results.
MAX_SOURCES = 1000
# A card names this many of the secrets that would go to another place.
MAX_NAMED = 10


async def check_masks(request: Request) -> Request | Outcome:
    """Finds the secrets that the call's placeholders stand for, and refuses a call with a mask that cannot go back."""
    arguments = request.call.arguments
    if isinstance(arguments, str):  # validation refuses it
        return request
    if not await look_through(may_hold_masks, arguments):
        if request.secrets:  # an approver has edited their placeholders away
            return replace(request, secrets={})
        return request
    secrets = await load_secrets(arguments, request.ctx.user.id, request.db)
    request = replace(request, secrets=secrets)
    objection = await asyncio.to_thread(_objection_to_masks, request)
    if objection:
        return make_refusal(_("Masked value"), objection)
    return request


async def ask_if_secret_moves(request: Request) -> Request:
    """Asks if a secret would go to another place than it was read from. No standing approval overrules this."""
    if not request.secrets:
        return request
    warnings = await asyncio.to_thread(_warnings_of_moves, request)
    if warnings and request.verdict.policy == "allow":
        request = replace(request, verdict=Verdict("ask", _("A secret goes elsewhere")))
    return replace(request, warnings=[*warnings, *request.warnings])


async def put_secrets_back(request: Request, proceed: Next) -> Outcome:
    """Gives the tool the real values, while the record keeps the placeholders."""
    if not request.secrets:
        return await proceed(request)
    arguments = await asyncio.to_thread(request.put_secrets_back, request.arguments)
    return await proceed(replace(request, filled_arguments=arguments))


async def load_secrets(arguments: Arguments, user_id: str, db: Database) -> dict[str, Secret]:
    """Returns the secrets that this user's placeholders in the arguments stand for, by their ids."""
    wanted = await asyncio.to_thread(count_ids, arguments)
    prefixes = sorted({id[:PREFIX_LENGTH] for id in wanted})[:MAX_SOURCES]
    secrets = {}
    for step in await db.run(masks.find_by_prefixes, user_id, prefixes):
        kept = await asyncio.to_thread(db.vault.open, step.sealed)
        for id in wanted.keys() & kept["secrets"].keys():
            secrets[id] = Secret.load(kept["secrets"][id], step.server, step.tool, kept["arguments"])
    return secrets


def _objection_to_masks(request: Request) -> str:
    """Returns why the call's masks cannot be put back, or an empty text if they all can."""
    used = masks_in(request.arguments, request.masker)
    # An id that has lost the dots of its mask would be sent as it is, in the place of its secret.
    bare_ids = count_ids(request.arguments) - Counter(mask.id or "" for mask in used)
    known_bare_ids = bare_ids.keys() & request.secrets.keys()
    if known_bare_ids:
        return _objection_to_unknown_mask(f"({next(iter(known_bare_ids))})")
    for mask in used:
        secret = request.secrets.get(mask.id or "")
        shown = mask.finding.value[:60]
        if secret is None or not mask.stands_for(secret):
            return _objection_to_unknown_mask(shown)
        if secret.server != request.call.server or not request.is_write:
            return _(
                "Nothing was done: %(mask)s stands for a secret from %(source)s, and can only be written back "
                "to that server. Leave it out.",
                mask=shown,
                source=title(secret.server, secret.tool),
            )
    return ""


def _objection_to_unknown_mask(mask: str) -> str:
    return _(
        "Nothing was done: %(mask)s is a mask, and its real value cannot be put back. Leave it out, "
        "or read the record again and copy its placeholder exactly.",
        mask=mask,
    )


def _warnings_of_moves(request: Request) -> list[str]:
    written_with = plain_arguments(request.arguments)
    warnings = []
    for mask in masks_in(request.arguments, request.masker):
        secret = request.secrets[mask.id or ""]
        read_from = Access(secret.tool, secret.arguments, secret.place)
        written_to = Access(request.call.tool, written_with, mask.place)
        if not is_same_place(read_from, written_to):
            warnings.append(_warning_of_move(mask, secret))
    warnings = list(dict.fromkeys(warnings))
    if len(warnings) > MAX_NAMED:
        warnings[MAX_NAMED:] = [_("The same goes for %(n)d more secrets.", n=len(warnings) - MAX_NAMED)]
    return warnings


def _warning_of_move(mask: MaskInUse, secret: Secret) -> str:
    record_keys = list(dict.fromkeys([*secret.place.keys.values(), *secret.arguments.values()]))
    record = ", ".join(record_keys[:4])
    field = secret.place.field or secret.place.parent
    place = ", ".join(part for part in (field, record) if part)
    source = title(secret.server, secret.tool)
    if place:
        source += f" ({place})"
    return _(
        "%(mask)s stands for a secret from %(source)s. Its real value will be sent, "
        "and may land in another place, where others can read it.",
        mask=mask.finding.value,
        source=source,
    )
