"""A chat whose assistant has been deleted goes on with the default one."""

import glob

from glassdesk.agent.assistants import Assistant
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import label
from glassdesk.store.records import RunRecord


def tools_used_in(record: RunRecord) -> list[str]:
    """Names the tools that the run's assistant is known to have had. Its own list went with it."""
    asked = record.messages[0].id
    chosen = [step for step in record.tool_steps if step.message_id != asked]
    admitted = [step for step in chosen if step.approval or step.status in SUCCEEDED]
    return [glob.escape(f"{step.server}.{step.tool}") for step in admitted]


def chat_notice(deleted: str, default: Assistant) -> str:
    return _(
        "The assistant %(deleted)s has been deleted. This chat goes on with %(default)s, which may have more tools.",
        deleted=label(deleted),
        default=default.title,
    )


def run_notice(deleted: str, default: Assistant) -> str:
    return _(
        "The assistant %(deleted)s has been deleted. %(default)s finishes this answer with only the tools used so far.",
        deleted=label(deleted),
        default=default.title,
    )
