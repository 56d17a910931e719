"""All that decides on a user's tools, as it stands at one moment."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session, select

from glassdesk.core.controls import Controls, ToolSettings
from glassdesk.core.users import Audience
from glassdesk.store import accounts, policies, preferences, servers
from glassdesk.store.db.config_version import remembered
from glassdesk.store.db.transactions import glancing
from glassdesk.store.rules import Rule
from glassdesk.store.tables.gate import LeftOutRow, PinRow, ToolSettingsRow

Key = tuple[str, str]  # a server and a tool

_UNSET = ToolSettings()


@dataclass(frozen=True)
class AccessSnapshot:
    config_version: str  # it changes with any of the rest
    controls: Controls
    switches: dict[str, bool]  # of the servers that the user gets
    server_versions: dict[str, str]  # each changes when its server is edited or switched
    settings: dict[Key, dict[str, Any]]
    rules: list[Rule]
    pins: dict[Key, set[str]]
    groups: tuple[str, ...] = ()
    left_out: frozenset[Key] = frozenset()

    @property
    def edition(self) -> str:
        return self.config_version

    @property
    def editions(self) -> dict[str, str]:
        return self.server_versions

    def leaves_out(self, server: str, tool: str = "") -> bool:
        return (server, "") in self.left_out or (server, tool) in self.left_out

    def settings_of(self, server: str, tool: str = "") -> ToolSettings:
        values = self.settings.get((server, ""), {}) | self.settings.get((server, tool), {})
        return ToolSettings.model_validate(values) if values else _UNSET


@glancing
def read(session: Session, user_id: str | None, server: str | None, holds_back: bool) -> AccessSnapshot:
    """With the switch of one server, or of all. Unless it `holds_back`, the user gets all, and has left none out."""
    now = remembered(session, (user_id, holds_back), lambda: _of_user(session, user_id, holds_back))
    if server is None:
        return now
    return replace(now, switches={server: now.switches[server]} if server in now.switches else {})


def _of_user(session: Session, user_id: str | None, holds_back: bool) -> AccessSnapshot:
    now, audiences = remembered(session, "standing", lambda: _of_all(session))
    if user_id is None:
        return now
    user = accounts.by_id(session, user_id)
    if not holds_back:
        return replace(now, groups=user.groups)
    barred = {name for name, audience in audiences.items() if not audience.includes(user.name, user.groups)}
    left_out = session.exec(select(LeftOutRow.server, LeftOutRow.tool).where(LeftOutRow.user_id == user_id))
    return replace(
        now,
        groups=user.groups,
        switches={name: is_on for name, is_on in now.switches.items() if name not in barred},
        left_out=frozenset((server, tool) for server, tool in left_out),
    )


def _of_all(session: Session) -> tuple[AccessSnapshot, dict[str, Audience]]:
    rows, pins = servers.listing(session), defaultdict(set)
    for name, tool, digest in session.exec(select(PinRow.server, PinRow.tool, PinRow.digest)):
        pins[name, tool].add(digest)
    now = AccessSnapshot(
        config_version=session.info["edition"],
        controls=preferences.controls(session),
        switches={row.name: row.enabled for row in rows},
        server_versions={row.name: row.edition for row in rows},
        settings={(row.server, row.tool): row.settings for row in session.exec(select(ToolSettingsRow))},
        rules=policies.rules(session),
        pins=dict(pins),
    )
    return now, {row.name: Audience(**row.audience) for row in rows if row.audience is not None}
