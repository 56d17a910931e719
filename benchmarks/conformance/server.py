"""Serves Glassdesk's /mcp while a command runs, whose last argument becomes the address.

The suite sends no token, so a proxy adds one, and passes all else on as it is.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.desk import NOWHERE, Desk
from tests.support.loopback import Service


class Proxy(Service):
    def handle(self, http):
        content = http.rfile.read(int(http.headers.get("content-length", 0)))
        reply = desk.admin.request(http.command, http.path, content=content, headers=dict(http.headers))
        http.begin(reply.status_code, reply.headers.get("content-type", "text/plain"))
        http.wfile.write(reply.content)


with TemporaryDirectory() as folder, Proxy() as proxy:
    model = {"GLASSDESK_MODEL": "openai:none", "OPENAI_BASE_URL": NOWHERE}
    desk = Desk(Path(folder), GLASSDESK_PUBLIC_URL=proxy.url, GLASSDESK_DEMO="false", **model).start()
    try:
        sys.exit(subprocess.call([*sys.argv[1:], f"{proxy.url}/mcp"]))
    finally:
        desk.stop()
