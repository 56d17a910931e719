"""Lets a chat whose assistant has been deleted go on with the default one."""

import glob

from glassdesk.agent.assistants import Assistant
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import proper_name
from glassdesk.store.records import RunRecord


def tools_used_in(record: RunRecord) -> list[str]:
    """Names the tools that the run's assistant is known to have had. Its own list was deleted with it."""
    admitted = [step for step in record.chosen_steps if step.approval or step.status in SUCCEEDED]
    return [glob.escape(f"{step.server}.{step.tool}") for step in admitted]


def notice_for_chat(deleted: str, default: Assistant) -> str:
    return _(
        "The assistant %(deleted)s has been deleted. This chat goes on with %(default)s, which may have more tools.",
        deleted=proper_name(deleted),
        default=default.title,
    )


def notice_for_run(deleted: str, default: Assistant) -> str:
    return _(
        "The assistant %(deleted)s has been deleted. %(default)s finishes this answer with only the tools used so far.",
        deleted=proper_name(deleted),
        default=default.title,
    )
