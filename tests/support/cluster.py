"""Two replicas on one database, behind nginx with deploy/nginx.conf."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.desk import ADMIN_TOKEN, ROOT, Client, Desk
from tests.support.loopback import eventually, free_port, listens

SECRET_KEY = "the-key-that-both-replicas-share"


class Cluster:
    def __init__(self, folder, database_url, root="", command=None, **settings):
        self.folder, self._port = folder, free_port()
        self.url = f"http://127.0.0.1:{self._port}{root}"
        self.admin = Client(self.url, ADMIN_TOKEN)
        shared = {"DATABASE_URL": database_url, "SECRET_KEY": SECRET_KEY, "PUBLIC_URL": self.url, "DEMO": "false"}
        settings = {f"GLASSDESK_{name}": value for name, value in shared.items()} | settings
        for name in "ab":
            (folder / name).mkdir()
        self.a, self.b = self.replicas = [Desk(folder / name, command, **settings) for name in "ab"]

    def __enter__(self):
        if not (nginx := shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")):
            pytest.skip("nginx is not installed: scripts/test installs it on Debian and Ubuntu.")
        site = (ROOT / "deploy" / "nginx.conf").read_text().replace("listen 8080", f"listen 127.0.0.1:{self._port}")
        for number, replica in enumerate(self.replicas, 1):
            site = site.replace(f"glassdesk-{number}:8000", f"127.0.0.1:{replica.port}")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {paths} {site} }}"
        )
        self._nginx = subprocess.Popen([nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "nginx.log"])
        try:
            with ThreadPoolExecutor() as pool:  # together, so that they race to migrate
                list(pool.map(Desk.start, self.replicas))
            eventually(lambda: listens(self._port))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self._nginx.kill()
        self._nginx.wait()
        for replica in self.replicas:
            replica.stop(kill=True)

    @property
    def log(self):
        return "".join(replica.log.read_text() for replica in self.replicas)

    def at_both(self, user):
        return [Client(each.url, user.headers["authorization"].split()[1], user.name) for each in self.replicas]
