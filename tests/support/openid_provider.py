"""npm's oidc-provider, which we did not write, and an MCP server that takes its tokens."""

import json
import re
import subprocess
from pathlib import Path

import httpx

from tests.support.identity_provider import CLIENT, SECRET
from tests.support.raw_server import RawServer, Status


class OpenIdProvider:
    def __enter__(self):
        command = ["node", Path(__file__).with_suffix(".mjs")]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.url = next(line.split()[-1] for line in self._process.stdout if line.startswith("listening at"))
        self._http = httpx.Client(base_url=self.url)
        return self

    def __exit__(self, *error):
        self._http.close()
        self._process.communicate()

    def visit(self, address, **claims):
        """Signs in and consents in a new browser. Returns the parameters with which that is sent back."""
        self._http.cookies.clear()
        while address.startswith((self.url, "/")):
            page = self._http.get(address)
            if not page.is_redirect:
                assert page.is_success, page.text
                prompt = re.search(r'name="prompt" value="(\w+)"', page.text)[1]
                page = self._http.post(address, data={"prompt": prompt, "login": json.dumps(claims), "password": "x"})
            address = page.headers["location"]
        return dict(httpx.URL(address).params)

    def introspect(self, token):
        return self._http.post("/token/introspection", data={"token": token}, auth=(CLIENT, SECRET)).json()


class ProtectedServer(RawServer):
    """Each of its tools needs the scope of its own name."""

    def __init__(self, provider):
        super().__init__()
        self.provider, self.expired = provider, set()

    def handle(self, http):
        if http.path.startswith("/.well-known/"):
            return http.json({"resource": self.url, "authorization_servers": [self.provider.url]})
        return super().handle(http)

    def refusal_of(self, http):
        header = http.headers["authorization"] or "Bearer none"
        http.token = self.provider.introspect(header.removeprefix("Bearer "))
        if http.token.get("aud") != self.url or header in self.expired:
            return Status(401, headers={"www_authenticate": 'Bearer scope="read"'})
        return None

    def _reply_to(self, message, http):
        if message.get("method") == "tools/call" and message["params"]["name"] not in http.token["scope"].split():
            challenge = f'Bearer error="insufficient_scope", scope="{message["params"]["name"]}"'
            return Status(403, headers={"www_authenticate": challenge})
        return super()._reply_to(message, http)
