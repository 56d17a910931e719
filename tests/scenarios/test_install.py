"""The main job from a wheel and from a git URL, with nothing but what it declares, outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.support.desk import ROOT, Desk, using
from tests.support.scripted_model import DEDUCT, LOOK_UP, echo

UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    run(*UV, "build", "--out-dir", folder / "dist", cwd=ROOT)  # by way of the source distribution
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    clone = folder / "clone"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *command, cwd=clone)
    return f"git+{clone.as_uri()}"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    run(*UV, "venv", "--python", sys.executable, ".venv", cwd=(folder := tmp_path_factory.mktemp("installed")))
    yield folder / ".venv"
    shutil.rmtree(folder)


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_glassdesk_does_the_main_job(tmp_path, model, venv, source):
    only_this = ["--exact", "--reinstall-package", "glassdesk", "--constraint", ROOT / "constraints.txt"]
    run(*UV, "pip", "install", "--python", venv, *only_this, source(tmp_path), cwd=tmp_path)
    desk = Desk(tmp_path, [venv / "bin/glassdesk", "serve"], **using(model)).start()
    try:
        model.play(LOOK_UP, echo, DEDUCT, echo)
        assert "DELIVERED" in desk.admin.chat()["answer"]
        desk.admin.decide(waiting := desk.admin.chat())
        assert '"remaining_stock": 6' in desk.admin.ended(waiting)["answer"]

        browser = desk.signed_in(desk.new_user("admin").name)
        assert 'role="switch"' in browser.get("/admin/servers").text
        assert browser.get("/public/elements/Card.jsx").status_code == 200
        assert browser.ok("GET", "/project/settings")["ui"]["name"] == "Glassdesk"
    finally:
        desk.stop()
