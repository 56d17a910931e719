"""Runs one of the *_server.py beside it, on any transport. Its configuration never names the transport."""

import os
import subprocess
from pathlib import Path

from tests.support.loopback import eventually, free_port, listens
from tests.support.warm_python import warm_python

URLS = {"http": "http://127.0.0.1:{}/mcp", "sse": "http://127.0.0.1:{}/sse", "websocket": "ws://127.0.0.1:{}/"}


class Lab:
    def __init__(self, folder, transport="stdio", name="lab", python=None, **env):
        self.script = str(Path(__file__).with_name(f"{name}_server.py"))
        self.log, self.port, self.process = folder / "lab.log", free_port(), None
        self.log.touch()
        self.python, self.env = str(python or warm_python()), {"LAB_LOG": str(self.log), **env}
        self.config = {"command": self.python, "args": [self.script], "env": self.env}
        self.transport = transport
        if transport != "stdio":
            self.config = {"url": URLS[transport].format(self.port)}
            self.start()

    def start(self):
        self.process = subprocess.Popen(
            [self.python, self.script, self.transport, str(self.port)], env=os.environ | self.env
        )
        eventually(lambda: listens(self.port))

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            eventually(lambda: not listens(self.port))  # a forked server ends just after the process that stands for it

    @property
    def calls(self):
        return self.log.read_text().splitlines()

    def wait_for(self, line):
        eventually(lambda: line in self.calls)

    def tell(self, line):
        with self.log.open("a") as log:
            print(line, file=log)
