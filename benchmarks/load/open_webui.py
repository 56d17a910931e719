"""Open WebUI 0.12.4, kept off the network, and driven as its own page drives it."""

import os
import time
from contextlib import suppress
from uuid import uuid4

import httpx
import psutil

from benchmarks.load.chats import Chat
from tests.support.loopback import eventually, free_port

_OFF = "VERSION_UPDATE_CHECK OLLAMA_API TITLE_GENERATION TAGS_GENERATION FOLLOW_UP_GENERATION"
_FOR_ALL = [{"principal_type": "user", "principal_id": "*", "permission": "read"}]


class OpenWebUI:
    name = "Open WebUI"

    def __init__(self, command, folder, stand_ins):
        self._command, self._folder, self._stand_ins, self._port = command, folder, stand_ins, free_port()
        self.url, self.tokens = f"http://127.0.0.1:{self._port}", []
        self._http = httpx.AsyncClient(base_url=self.url, timeout=120)
        self._env = {name: os.environ[name] for name in ("PATH", "HOME")}
        self._env |= {"DATA_DIR": str(folder), "WEBUI_SECRET_KEY": uuid4().hex, "OPENAI_API_KEY": "none"}
        self._env |= {"OFFLINE_MODE": "true", "ANONYMIZED_TELEMETRY": "false", "RAG_EMBEDDING_ENGINE": "openai"}
        self._env |= {f"ENABLE_{name}": "false" for name in _OFF.split()}
        for use in ("", "RAG_", "IMAGES_", "AUDIO_STT_", "AUDIO_TTS_"):
            self._env[f"{use}OPENAI_API_BASE_URL"] = stand_ins.model_url

    def start(self):
        def is_healthy():
            assert self.process.poll() is None, (self._folder / "log").read_text()
            with suppress(httpx.TransportError):
                return client.get("/health").is_success

        with (self._folder / "log").open("a") as log, httpx.Client(base_url=self.url) as client:
            command = [self._command, "serve", "--host", "127.0.0.1", "--port", str(self._port)]
            self.process = psutil.Popen(command, cwd=self._folder, env=self._env, stdout=log, stderr=log)
            eventually(is_healthy, 300)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    async def sign_up(self, count):
        def post(path, token="", **body):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return (
                httpx.post(f"{self.url}/api/v1{path}", json=body, headers=headers, timeout=60).raise_for_status().json()
            )

        def person(name):
            return {"name": name, "email": f"{name}@example.com", "password": "Correct horse 1!"}

        admin = post("/auths/signup", **person("admin"))["token"]
        server = {"url": f"{self._stand_ins.mcp_url}/shop", "path": "", "type": "mcp", "auth_type": "none", "key": ""}
        server |= {"config": {"enable": True, "access_grants": _FOR_ALL}, "info": {"id": "shop", "name": "shop"}}
        post("/configs/tool_servers", admin, TOOL_SERVER_CONNECTIONS=[server])
        post("/models/model/access/update", admin, id="scripted", access_grants=_FOR_ALL)
        self.tokens = [post("/auths/add", admin, role="user", **person(f"user{n}"))["token"] for n in range(count)]
        # Its page asks for the models before any message can be sent.
        models = await self._http.get("/api/models", headers={"Authorization": f"Bearer {admin}"})
        assert "scripted" in models.text, models.text

    async def chat(self, user=0):
        return await _Chat().open(self._http, self.tokens[user])


class _Chat(Chat):
    async def open(self, http, token):
        self._http, self._token, self._chat_id, self._last = http, token, None, None
        self.socket.on("events", self._event)
        options = {"auth": {"token": token}, "transports": ["websocket"], "socketio_path": "/ws/socket.io"}
        await self.socket.connect(str(http.base_url), wait_timeout=60, **options)
        await self.socket.call("user-join", {"auth": {"token": token}})
        return self

    async def send(self, text):
        asked, parent, self._last = str(uuid4()), self._last, str(uuid4())
        message = {"id": asked, "parentId": parent, "childrenIds": [self._last], "role": "user", "content": text}
        body = {
            "stream": True,
            "model": "scripted",
            "tool_ids": ["server:mcp:shop"],
            "session_id": self.socket.get_sid(),
            "id": self._last,
            "message_ids": {"scripted": self._last},
            "parent_id": parent,
            "chat_id": self._chat_id,
            "user_message": message | {"timestamp": int(time.time()), "models": ["scripted"]},
        }
        reply = await self._http.post(
            "/api/chat/completions", json=body, headers={"Authorization": f"Bearer {self._token}"}
        )
        assert reply.is_success, reply.text
        self._chat_id = reply.json()["chat_id"]

    def _event(self, event):
        kind, data = event["data"].get("type"), event["data"].get("data") or {}
        if event.get("message_id") != self._last:
            return
        if kind == "response:completion" and data.get("type") == "response.output_text.delta":
            self.heard(self.text + data["delta"])
        elif kind == "chat:completion" and data.get("done"):
            self.ended()
