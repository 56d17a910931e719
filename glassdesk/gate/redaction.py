"""Makes the forms in which a step stores its arguments.

A step keeps its exact arguments encrypted. It shows them whole, but for those that are themselves secrets.
The audit log, which admins read, also masks the secrets within a text.
"""

import asyncio
from typing import Any

from glassdesk.core.bounds import look_through
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.text.masking.masker import Masker
from glassdesk.text.masking.masks import MASK, PLACEHOLDER


async def argument_columns(arguments: Arguments | str, db: Database, known: Masker | None = None) -> dict[str, Any]:
    """Returns the step's columns for the arguments. `logged_arguments` is None if it would equal `arguments`."""
    if isinstance(arguments, str):
        return {"arguments": {}, "logged_arguments": None, "sealed_arguments": db.vault.seal(arguments)}
    masker = known or await db.run(masks.get_masker)

    def make_columns(exact: Arguments) -> dict[str, Any]:
        shown = logged = exact
        if masker.mask_value(exact) != exact:
            shown = masker.mask_arguments(exact)
            logged = masker.with_secrets_of(exact).mask_value(shown)
        return {
            "arguments": shown,
            "logged_arguments": None if logged == shown else logged,
            "sealed_arguments": db.vault.seal(exact),
        }

    if masker.rules.patterns:  # an admin's pattern may be slow on any text
        return await asyncio.to_thread(make_columns, arguments)
    return await look_through(make_columns, arguments)


def unmask_edit(edited: Any, shown: Any, exact: Any) -> Any:
    """Returns an approver's edit, in which what they have left as it was shown keeps its exact value."""
    if isinstance(edited, dict):
        if not isinstance(shown, dict):
            shown = exact = {}
        return {name: unmask_edit(inner, shown.get(name), exact.get(name)) for name, inner in edited.items()}
    if isinstance(edited, list):
        if not isinstance(shown, list) or len(shown) != len(edited):  # its items cannot be matched by their places
            return [unmask_edit(item, None, None) for item in edited]
        return [unmask_edit(*versions) for versions in zip(edited, shown, exact, strict=True)]
    if edited == shown and type(edited) is type(shown):
        return exact
    if isinstance(edited, str) and MASK in PLACEHOLDER.sub("", edited):
        raise Invalid(
            _("A value that you changed has a masked part: type that part in full, or leave the value as it was.")
        )
    return edited
