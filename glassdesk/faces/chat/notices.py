"""Lists the notices that stand above the chat, each with a link to where it can be dealt with."""

from dataclasses import dataclass
from typing import Any

from glassdesk.core.controls import Controls
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.schedules.service import Schedules
from glassdesk.runtime.notices import describe_absence
from glassdesk.runtime.runtime import Runtime

Notice = dict[str, Any]


@dataclass(frozen=True)
class ChatNotices:
    user: User
    runtime: Runtime

    async def collect(self, controls: Controls, is_rehearsing: bool, is_on_built_in_model: bool) -> list[Notice]:
        notices = self._about_controls(controls, is_rehearsing)
        notices += await self._about_tools()
        if is_on_built_in_model:
            notices += self._about_model()
        notices += await self._about_user()
        return notices

    def _about_controls(self, controls: Controls, is_rehearsing: bool) -> list[Notice]:
        notices: list[Notice] = []
        if is_rehearsing or controls.rehearsal:
            text = _("Rehearsal: the assistant reads real data, but every change is only simulated.")
            link = self._admin_link("/admin/controls", _("Controls")) if controls.rehearsal else None
            notices.append({"text": text, "tone": "rehearsal", "link": link})
        if controls.frozen:
            text = _("An admin has frozen all changes. The assistant can still read.")
            link = self._admin_link("/admin/controls", _("Controls"))
            notices.append({"text": text, "tone": "warning", "link": link})
        return notices

    async def _about_tools(self) -> list[Notice]:
        texts = []
        if self.user.is_admin:
            changes = await self.runtime.service(PolicyAdmin).withheld()
            withheld = {f"{change.server} · {change.tool}" for change in changes}
            if withheld:
                texts.append(
                    _("Tools that have changed, and are withheld until you accept that: %(n)d", n=len(withheld))
                )
        servers = self.runtime.toolbox.unavailable(self.user)
        absences = [describe_absence(server) for server in servers if server.status != "connecting"]
        if absences:
            texts.append(" ".join(absences))
        return [
            {"text": text, "tone": "warning", "link": self._admin_link("/admin/servers", _("Servers"))}
            for text in texts
        ]

    def _about_model(self) -> list[Notice]:
        embedded = self.runtime.models.embedded
        if not embedded:
            return []
        progress = embedded.progress
        if progress.stage != "ready":
            notice = {
                "text": progress.describe(),
                "tone": "warning" if progress.stage == "failed" else "info",
                "percent": progress.percent if progress.stage in ("downloading", "converting") else None,
                "link": self._admin_link("/admin/model", _("Connect a provider instead")),
            }
            return [notice]
        if not embedded.is_warm:
            text = _("The built-in model's first answer takes a minute or two, while it reads its instructions.")
            return [{"text": text, "tone": "info", "link": None}]
        return []

    async def _about_user(self) -> list[Notice]:
        notices: list[Notice] = []
        failed = await self.runtime.service(Schedules).list_names_with_unseen_failures(self.user)
        if failed:
            text = _("These schedules have failed: %(names)s", names=", ".join(failed[:5]))
            notices.append({"text": text, "tone": "warning", "link": self._link("/schedules", _("Schedules"))})
        if not (self.user.has_password or self.user.is_from_provider):
            text = _("You need a password to sign in next time.")
            notices.append({"text": text, "tone": "quiet", "link": self._link("/account", _("Set a password"))})
        return notices

    def _admin_link(self, path: str, text: str) -> dict[str, str] | None:
        return self._link(path, text) if self.user.is_admin else None

    def _link(self, path: str, text: str) -> dict[str, str]:
        return {"href": self.runtime.settings.root_path + path, "text": text}
