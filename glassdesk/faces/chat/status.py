"""Describes what public/chat.js shows around the chat: the header's links, the notices, and the composer's buttons."""

from collections.abc import Mapping
from typing import Any

from glassdesk.core.context import REHEARSING, STEPPING, Mode
from glassdesk.core.i18n import _, language
from glassdesk.core.users import User
from glassdesk.faces.chat.notices import ChatNotices
from glassdesk.faces.chat.prompts import Command
from glassdesk.faces.routes import navigation
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.routines.work import Runnable
from glassdesk.features.uploads.sample_files import SampleFiles
from glassdesk.runtime.runtime import Runtime
from glassdesk.runtime.sessions import MESSAGE_LIMIT, too_long_message
from glassdesk.store import approvals


def status_of_thread(root: str, thread_id: str | None) -> dict[str, Any]:
    links = []
    if thread_id:
        pages = {"share": _("Share"), "export": _("Export")}
        links = [{"href": f"{root}/threads/{thread_id}/{page}", "text": text} for page, text in pages.items()]
    return {
        "is_new": thread_id is None,
        "thread": thread_id and f"{root}/thread/{thread_id}",
        "thread_links": links,
    }


def command_list_for(prompts: Mapping[str, Command], runnables: Mapping[str, Runnable]) -> list[dict[str, str]]:
    icons = {"routine": "repeat", "workflow": "workflow"}
    entries = [(name, command.prompt.description or "", "message-square-text") for name, command in prompts.items()]
    entries += [(name, runnable.description, icons[runnable.kind]) for name, runnable in runnables.items()]
    return [{"id": name, "description": description[:200], "icon": icon} for name, description, icon in entries]


async def status_for(user: User, runtime: Runtime, mode: Mode, thread_id: str | None) -> dict[str, Any]:
    is_rehearsing = mode in REHEARSING
    root = runtime.settings.root_path
    controls = await runtime.service(PolicyAdmin).controls()
    samples = await runtime.service(SampleFiles).list_for(user)
    return {
        "notices": await ChatNotices(user, runtime).collect(controls, is_rehearsing),
        "links": await _links_for(user, runtime),
        "samples": [{"href": f"{root}/files/sample/{file.name}", "text": file.title} for file in samples],
        "root": root,
        **status_of_thread(root, thread_id),
        "language": language.get(),
        "switches": {
            "rehearsal": {
                "text": _("Rehearsal"),
                "is_on": is_rehearsing or controls.rehearsal,
                "is_fixed": controls.rehearsal,
            },
            "step": {"text": _("Step mode"), "is_on": mode in STEPPING, "is_fixed": False},
        },
        "words": {
            "tools": _("Tools"),
            "pages": _("Pages"),
            "close": _("Close"),
            "remove": _("Remove"),
            "samples": _("Sample files to attach:"),
        },
        "limit": {"length": MESSAGE_LIMIT, "text": too_long_message()},
    }


async def _links_for(user: User, runtime: Runtime) -> list[dict[str, Any]]:
    root = runtime.settings.root_path
    waiting = await runtime.db.run(approvals.count_unannounced, user)
    links: list[dict[str, Any]] = []
    for path, text in navigation().for_users.items():
        if path == "/account" and user.is_admin:
            links.append({"href": f"{root}/admin/servers", "text": _("Admin")})
        links.append({"href": root + path, "text": text})
        if path == "/inbox":
            links[-1]["badge"] = waiting
    return links
