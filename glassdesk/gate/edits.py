"""Takes in the arguments that an approver has edited on a card."""

from typing import Any

from glassdesk.core.bounds import check_bounds
from glassdesk.core.changes import is_proposal
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.plain_problems import explain_problems
from glassdesk.core.steps import Approval, Origin
from glassdesk.core.tools import Arguments
from glassdesk.core.users import User
from glassdesk.gate.catalogue import Catalogue
from glassdesk.gate.redaction import argument_columns, unmask_edit
from glassdesk.gate.stages.placeholders import load_secrets
from glassdesk.gate.stages.validation import fit_to_schema
from glassdesk.store import approvals, masks
from glassdesk.store.tables.runs import RunRow, StepRow
from glassdesk.text.masking.placeholders import put_back


async def columns_after_edit(editor: User, approval_id: str, edited: Arguments, catalogue: Catalogue) -> dict[str, Any]:
    """Returns the step's new columns. An edit that is not valid raises an error, and the approval stays open."""
    db = catalogue.db
    check_bounds(edited)
    step = await db.run(approvals.get_decidable_step, editor, approval_id)
    card = Approval.model_validate(step.approval)
    if card.change_id and is_proposal(step.server):
        raise Invalid(_("The rows of a change set cannot be edited: skip some of them, or reject it and ask again."))
    original = db.vault.open(step.sealed_arguments)
    if not isinstance(original, dict):
        original = {}
    arguments = unmask_edit(edited, step.arguments, original)
    arguments = await _validate_edit(arguments, step, catalogue)

    by_editor = Origin(source="edit", title=editor.name)
    for name in original | arguments:
        if arguments.get(name) != original.get(name):
            card.origins[name] = by_editor
    columns = await argument_columns(arguments, db)
    return columns | {"approval": card.model_dump(mode="json")}


async def _validate_edit(arguments: Arguments, step: StepRow, catalogue: Catalogue) -> Arguments:
    """Returns the arguments with any conversions. Their placeholders are those of the run's owner, not the editor's."""
    db = catalogue.db
    masker = await db.run(masks.get_masker)
    owner_id = await db.run(lambda session: session.get_one(RunRow, step.run_id).user_id)
    secrets = await load_secrets(arguments, owner_id, db)
    versions = catalogue.named(step.server, step.tool)
    arguments, problems = await fit_to_schema(
        arguments, versions, lambda each: put_back(each, secrets, masker), explain_problems
    )
    if problems:
        masker = masker.with_secrets_of(arguments).with_known(secret.value for secret in secrets.values())
        raise Invalid(_("These arguments are not valid: %(problems)s", problems=masker.mask_text(problems)))
    return arguments
