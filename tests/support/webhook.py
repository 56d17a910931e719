"""A webhook on loopback, which keeps what it has taken."""

import threading

from tests.support.loopback import Service


class Webhook(Service):
    def __init__(self):
        self.received, self.status = [], 200
        self.may_answer = threading.Event()
        self.may_answer.set()

    def address(self, path="s3cret-path"):
        """Returns its address in Apprise's notation."""
        return f"{self.url.replace('http', 'json')}/{path}"

    def handle(self, http):
        body = http.body()
        self.may_answer.wait(60)
        if self.status == 200:
            self.received.append(body | {"path": http.path.strip("/")})
        http.begin(self.status, "text/plain")
        http.wfile.write(b"ok")
