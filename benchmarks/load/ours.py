"""Glassdesk, started as users start it, and driven as its own page drives it."""

import asyncio
import re
import secrets
import time
from contextlib import closing

from pydantic import SecretStr

from benchmarks.load.chats import Chat
from glassdesk.runtime.accounts import digest_of
from glassdesk.store import accounts
from glassdesk.store.db.database import Database
from glassdesk.web.dependencies import COOKIE
from tests.support.desk import Desk
from tests.support.in_process import settings_in


def settings_for(stand_ins):
    model = {"GLASSDESK_MODEL": "openai:scripted", "OPENAI_BASE_URL": stand_ins.model_url, "OPENAI_API_KEY": "none"}
    return model | {"GLASSDESK_DEMO": "false", "GLASSDESK_RUNS_PER_MINUTE": 100_000}


class Glassdesk:
    name = "Glassdesk"

    def __init__(self, folder, stand_ins, server="shop", **settings):
        folder.mkdir()
        self.desk, self.cookies = Desk(folder, **(settings_for(stand_ins) | settings)), []
        self._server = server, {"url": f"{stand_ins.mcp_url}/{server}"}

    def start(self):
        self.process = self.desk.start().process

    def stop(self):
        self.desk.stop()
        assert "Traceback" not in (log := self.desk.log.read_text()), log[log.find("Traceback") :][:3000]

    async def sign_up(self, count, role="member"):
        """In the database, since a password takes a quarter of a second."""

        def signed_in(session):
            user = accounts.add(session, f"user{len(self.cookies)}", role, None, [])
            accounts.grant(session, user.id, "browser", digest_of(token := secrets.token_urlsafe()), None)
            self.cookies.append(f"{COOKIE}={token}")

        self.desk.admin.add_server(*self._server)
        url = self.desk.env.get("GLASSDESK_DATABASE_URL")
        with closing(Database(settings_in(self.desk.folder, database_url=url and SecretStr(url)))) as db:
            for _user in range(count):
                await db.run(signed_in)

    async def chat(self, user=0):
        return await _Chat().open(self.desk.url, self.cookies[user])


class _Chat(Chat):
    async def open(self, url, cookie):
        self._end = asyncio.Event()
        self.socket.on("new_message", self._message)
        self.socket.on("task_end", lambda _payload: self.ended())
        options = {"transports": ["websocket"], "socketio_path": "/ws/socket.io"}
        await self.socket.connect(url, {"Cookie": cookie}, wait_timeout=60, **options)
        await self.socket.call("connection_successful", timeout=120)
        return self

    async def send(self, text):
        await self.socket.emit("client_message", {"message": {"id": str(time.time_ns()), "output": text}})

    def _message(self, message):
        if "streaming" in message or message.get("isError"):
            self.heard(re.sub(r"\[\]\(#gd-[^)]*\)", "", message["output"]))  # without the marks on its figures
