"""All MCP servers, kept in step with the store, as one source of tools."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict

from glassdesk.core.concurrency import Signal
from glassdesk.core.context import CallContext
from glassdesk.core.errors import Conflict, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import Arguments, NotSent, Result, Tool
from glassdesk.core.users import Audience, User
from glassdesk.store import servers
from glassdesk.store.db import config_version
from glassdesk.store.db.database import Database
from glassdesk.store.tables.gate import ServerRow
from glassdesk.toolbox.a2a.remote_agent import RemoteAgent
from glassdesk.toolbox.builtin import NOTHING_TO_START, Builtin, BuiltinServer
from glassdesk.toolbox.config import file
from glassdesk.toolbox.config.bundled import bundled_servers
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.connection import CONNECT_SECONDS
from glassdesk.toolbox.server import Server

CONNECTING_SECONDS = 10
REFRESH = "refresh"


class Toolbox:
    def __init__(self, db: Database, settings: Settings, changes: Signal) -> None:
        self.servers: dict[str, Server] = {}
        self._db, self._settings, self._changes = db, settings, changes
        self._bundled = bundled_servers(settings)
        self._builtins: dict[str, list[Builtin]] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._syncing = asyncio.Lock()
        self._edition = ""
        db.bus.hear(REFRESH, self._refresh_too)

    def build_in(self, builtins: Iterable[Builtin]) -> None:
        """Before it starts."""
        for builtin in builtins:
            self._builtins.setdefault(builtin.tool.server, []).append(builtin)
            self._bundled[builtin.tool.server] = NOTHING_TO_START

    def tools(self, user: User | None) -> list[Tool]:
        return [tool for server in self.servers.values() if server.status == "up" for tool in server.tools_for(user)]

    def versions(self) -> list[Tool]:
        return [tool for server in self.servers.values() for tool in server.versions]

    async def call(self, tool: Tool, arguments: Arguments, requester: CallContext) -> Result:
        if tool.server not in self.servers:
            raise NotSent(_("it was removed"))
        return await self.servers[tool.server].call(tool, arguments, requester)

    def named(self, name: str, user: User | None = None) -> Server:
        if name not in self.servers or (user and not self.servers[name].is_for(user)):
            raise NotFound(_("There is no server named %(name)s.", name=name))
        return self.servers[name]

    def tool(self, server: str, name: str) -> Tool:
        for tool in self.named(server).tools:
            if tool.name == name:
                return tool
        raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server, tool=name))

    def of(self, user: User | None) -> list[Server]:
        return [server for server in self.servers.values() if user is None or server.is_for(user)]

    def unavailable(self, user: User | None) -> list[Server]:
        return [server for server in self.of(user) if server.status != "up" and not server.builtin]

    def is_bundled(self, server: Server) -> bool:
        return server.config is self._bundled.get(server.name)

    async def settled(self, user: User | None = None, seconds: float = CONNECTING_SECONDS) -> None:
        """Waits for the servers that are connecting, and for what each offers to this user's own credentials."""
        if self._db.is_shared:
            await self.catch_up()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changes.until(lambda: all(server.status != "connecting" for server in self.of(user)))
                seats = [await server.seat_of(user) for server in self.of(user) if user and server.status == "up"]
                if listings := [task for seat in seats if (task := seat.list_soon())]:
                    await asyncio.wait(listings)
                    self._changes.notify()

    async def start(self) -> None:
        await self._db.run(servers.add_bundled, self._bundled)
        await self._sync()

    async def catch_up(self) -> None:
        """With what another process has changed: a replica, or `glassdesk servers import`."""
        if (edition := await self._db.run(config_version.current)) != self._edition:
            await self._sync()
            self._edition = edition

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self.servers.values()), *self._closing)

    async def preview(self, content: bytes) -> file.Entries:
        known = {name: server.config for name, server in self.servers.items()}
        entries = await asyncio.to_thread(file.parse, content, known)
        for name in self._builtins.keys() & entries.configs.keys():
            del entries.configs[name]
            entries.errors[name] = _("this name is taken by built-in tools, so give the server another")
        return entries

    async def add(self, content: bytes) -> file.Entries:
        """Adds or replaces the servers of an `mcpServers` file. A replaced one keeps its audience and policies, and
        its switch unless the entry sets that."""
        entries = await self.preview(content)
        await asyncio.gather(*(self._keep_if_better(name, entries) for name in entries.configs))
        if not entries.configs:
            raise Invalid("; ".join(f"{name}: {error}" for name, error in entries.errors.items()))
        await self._put({name: self._sealed(config) | _switch_in(config) for name, config in entries.configs.items()})
        return entries

    async def save(self, name: str, config: ServerConfig | None, audience: Audience | None) -> None:
        """Without a configuration, only the audience changes."""
        await self._put({name: (self._sealed(config) if config else {}) | {"audience": audience and asdict(audience)}})

    async def test(self, name: str, config: ServerConfig) -> Server:
        """Connects once without saving, and returns the server as it was found."""
        server = _kind_of(config)(name, config, True, self._db, self._settings, changes := Signal())
        try:
            await changes.until(lambda: server.status != "connecting", CONNECT_SECONDS * 2)
        finally:
            self._close_soon(server)
        return server

    def export(self) -> str:
        """Not the bundled servers: their commands belong to this install."""
        added = [server for server in self.servers.values() if not self.is_bundled(server)]
        return file.as_file({s.name: s.config.model_copy(update={"disabled": not s.enabled}) for s in added})

    async def switch(self, name: str, enabled: bool) -> None:
        if enabled and (server := self.named(name)).builtin and server.error:
            raise Conflict(server.error)
        await self._db.run(servers.switch, self.named(name).name, enabled)
        await self._sync()
        if enabled:
            await self.settled()

    async def refresh(self, name: str) -> None:
        """Lists a server's tools again. One that is down is tried at once."""
        server = self.named(name)
        if not server.enabled:
            raise Conflict(_("%(name)s is switched off: switch it on first.", name=name))
        self._db.bus.send(REFRESH, [self._db.process_id, name])
        if not await server.refresh():
            await self._sync(restart=name)
            await self.settled()

    async def leave_out(self, user: User, server: str, tool: str, left_out: bool) -> None:
        """With no tool named, the whole server."""
        if tool and left_out and tool not in [known.name for known in self.named(server, user).tools_for(user)]:
            raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server, tool=tool))
        await self._db.run(servers.leave_out, user.id, self.named(server, user).name, tool, left_out)
        self._changes.notify()

    async def disconnect(self, user: User, name: str) -> None:
        """Forgets the user's own credentials."""
        if (seat := await self.named(name, user).seat_of(user)).identity.is_personal:
            await seat.forget()
            self._changes.notify()

    async def forget(self, user: User) -> None:
        await asyncio.gather(*(server.unseat(user) for server in self.servers.values()))

    async def remove(self, name: str) -> None:
        if self.named(name).builtin:
            raise Conflict(_("%(name)s is built in, and cannot be removed: switch it off instead.", name=name))
        await self._db.run(servers.remove, self.named(name).name)
        await self._sync()

    async def _keep_if_better(self, name: str, entries: file.Entries) -> None:
        """A server that works is not replaced by one that does not."""
        old, config = self.servers.get(name), entries.configs[name]
        if old is None or old.status != "up" or config.disabled or old.config.model_dump() == config.model_dump():
            return
        if (tried := await self.test(name, config)).status != "up":
            del entries.configs[name]
            cause = tried.error or _("it did not answer in time")
            entries.errors[name] = _(
                "the working server of this name was kept, as this one fails: %(cause)s", cause=cause
            )

    def _sealed(self, config: ServerConfig) -> dict[str, object]:
        return {"sealed_config": self._db.vault.seal(config.model_dump())}

    async def _put(self, changes: dict[str, dict[str, object]]) -> None:
        await self._db.run(servers.put, changes)
        await self._sync()
        await self.settled()

    async def _sync(self, restart: str | None = None) -> None:
        async with self._syncing:
            rows = sorted(await self._db.run(servers.listing), key=lambda row: row.name in self._builtins)
            before, audiences = self.servers, [server.audience for server in self.servers.values()]
            self.servers = {
                row.name: self._server_for(row, config, before.get(row.name), restart)
                for row in rows
                if (config := self._config_of(row))
            }
            for server in set(before.values()) - set(self.servers.values()):
                self._close_soon(server)
            if (before, audiences) != (self.servers, [server.audience for server in self.servers.values()]):
                self._changes.notify()

    def _server_for(self, row: ServerRow, config: ServerConfig, old: Server | None, restart: str | None) -> Server:
        is_switched = old and old.enabled != row.enabled and not (old.builtin and old.error)
        if old and old.config == config and not is_switched and row.name != restart:
            server = old
        elif config is NOTHING_TO_START:
            tools = self._builtins[row.name]
            server = BuiltinServer(row.name, tools, row.enabled, self._db, self._settings, self._changes)
        else:
            server = _kind_of(config)(row.name, config, row.enabled, self._db, self._settings, self._changes)
            if old and old.config == config:  # so that the admin still sees what a switch holds back
                server.own.listing, server.last_error, server.stderr = old.own.listing, old.last_error, old.stderr
        server.audience = None if row.audience is None else Audience(**row.audience)
        return server

    def _refresh_too(self, news: list[str]) -> None:
        sender, name = news
        if sender != self._db.process_id and name in self.servers:
            self.servers[name].list_again()

    def _close_soon(self, server: Server) -> None:
        self._closing.add(task := asyncio.create_task(server.close()))
        task.add_done_callback(self._closing.discard)

    def _config_of(self, row: ServerRow) -> ServerConfig | None:
        if row.sealed_config is None:
            return self._bundled.get(row.name)
        return ServerConfig.model_validate(self._db.vault.open(row.sealed_config))


def _switch_in(config: ServerConfig) -> dict[str, object]:
    return {} if config.disabled is None else {"enabled": not config.disabled}


def _kind_of(config: ServerConfig) -> type[Server]:
    return RemoteAgent if config.type == "a2a" else Server
