"""What public/chat.js shows around the chat: the header's links, the notices, and the composer's buttons."""

from collections.abc import Mapping
from typing import Any

from glassdesk.core.context import REHEARSING, STEPPING, Mode
from glassdesk.core.controls import Controls
from glassdesk.core.i18n import _, language
from glassdesk.core.users import User
from glassdesk.faces.chat.prompts import Command
from glassdesk.faces.routes import navigation
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.routines.launcher import Runnable
from glassdesk.features.schedules import queries as schedules_queries
from glassdesk.runtime.notices import absence_of
from glassdesk.runtime.runtime import Runtime
from glassdesk.runtime.sessions import MESSAGE_LIMIT, too_long
from glassdesk.store import approvals


def thread_status(root: str, thread_id: str | None) -> dict[str, Any]:
    return {
        "is_new": thread_id is None,
        "thread": thread_id and f"{root}/thread/{thread_id}",
        "thread_links": [{"href": f"{root}/threads/{thread_id}/export", "text": _("Export")}] if thread_id else [],
    }


def command_menu(prompts: Mapping[str, Command], runnables: Mapping[str, Runnable]) -> list[dict[str, str]]:
    icons = {"routine": "repeat", "workflow": "workflow"}
    entries = [(id, each.prompt.description or "", "message-square-text") for id, each in prompts.items()]
    entries += [(id, each.description, icons[each.kind]) for id, each in runnables.items()]
    return [{"id": id, "description": words[:200], "icon": icon} for id, words, icon in entries]


async def status_for(user: User, runtime: Runtime, mode: Mode, thread_id: str | None) -> dict[str, Any]:
    rehearses = mode in REHEARSING
    root, controls = runtime.settings.root_path, await runtime.service(PolicyAdmin).controls()
    return {
        "notices": await _notices(user, runtime, controls, rehearses),
        "links": await _links(user, runtime),
        "root": root,
        **thread_status(root, thread_id),
        "language": language.get(),
        "switches": {
            "rehearsal": {
                "text": _("Rehearsal"),
                "is_on": rehearses or controls.rehearsal,
                "is_fixed": controls.rehearsal,
            },
            "step": {"text": _("Step mode"), "is_on": mode in STEPPING, "is_fixed": False},
        },
        "words": {"tools": _("Tools"), "pages": _("Pages"), "close": _("Close"), "remove": _("Remove")},
        "limit": {"length": MESSAGE_LIMIT, "text": too_long()},
    }


async def _notices(user: User, runtime: Runtime, controls: Controls, rehearses: bool) -> list[dict[str, Any]]:
    def admin_link(path: str, text: str) -> dict[str, str] | None:
        return {"href": root + path, "text": text} if user.is_admin else None

    root, notices = runtime.settings.root_path, list[dict[str, Any]]()
    if rehearses or controls.rehearsal:
        text = _("Rehearsal: the assistant reads real data, but every change is only simulated.")
        link = admin_link("/admin/controls", _("Controls")) if controls.rehearsal else None
        notices.append({"text": text, "tone": "rehearsal", "link": link})
    if controls.frozen:
        text = _("An admin has frozen all changes. The assistant can still read.")
        notices.append({"text": text, "tone": "warning", "link": admin_link("/admin/controls", _("Controls"))})
    if user.is_admin and (
        withheld := {f"{c.server} · {c.tool}" for c in await runtime.service(PolicyAdmin).withheld()}
    ):
        text = _("Tools that have changed, and are withheld until you accept that: %(n)d", n=len(withheld))
        notices.append({"text": text, "tone": "warning", "link": admin_link("/admin/servers", _("Servers"))})
    if absences := [absence_of(each) for each in runtime.toolbox.unavailable(user) if each.status != "connecting"]:
        notices.append(
            {"text": " ".join(absences), "tone": "warning", "link": admin_link("/admin/servers", _("Servers"))}
        )
    if (embedded := runtime.models.embedded) and (progress := embedded.progress).stage != "ready":
        notices.append(
            {
                "text": progress.describe(),
                "tone": "warning" if progress.stage == "failed" else "info",
                "percent": progress.percent if progress.stage in ("downloading", "converting") else None,
                "link": admin_link("/admin/model", _("Connect a provider instead")),
            }
        )
    elif embedded and not embedded.is_warm:
        text = _("The built-in model's first answer takes a minute or two, while it reads its instructions.")
        notices.append({"text": text, "tone": "info", "link": None})
    if failed := await runtime.db.run(schedules_queries.failed_unseen, user.id):
        text = _("These schedules have failed: %(names)s", names=", ".join(failed[:5]))
        notices.append({"text": text, "tone": "warning", "link": {"href": f"{root}/schedules", "text": _("Schedules")}})
    if not (user.has_password or user.is_from_provider):
        link = {"href": f"{root}/account", "text": _("Set a password")}
        notices.append({"text": _("You need a password to sign in next time."), "tone": "quiet", "link": link})
    return notices


async def _links(user: User, runtime: Runtime) -> list[dict[str, Any]]:
    root, waiting = runtime.settings.root_path, await runtime.db.run(approvals.count_unannounced, user)
    links: list[dict[str, Any]] = []
    for path, text in navigation().for_users.items():
        if path == "/account" and user.is_admin:
            links.append({"href": f"{root}/admin/servers", "text": _("Admin")})
        links.append({"href": root + path, "text": text})
        if path == "/inbox":
            links[-1]["badge"] = waiting
    return links
