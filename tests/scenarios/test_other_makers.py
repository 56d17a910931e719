"""Real servers that we did not write. scripts/setup-outside installs them."""

import json
import subprocess
import textwrap

import pytest

from tests.support.desk import ROOT, result
from tests.support.loopback import eventually
from tests.support.scripted_model import Call, echo

OUTSIDE = ROOT / ".venv" / "outside"
NPM, PYTHON = OUTSIDE / "node_modules" / ".bin", OUTSIDE / "python" / "bin"

pytestmark = pytest.mark.skipif(not (OUTSIDE / "installed").exists(), reason="Run scripts/setup-outside first.")


def add(desk, name, command, *args):
    desk.admin.add_server(name, {"command": str(command), "args": list(map(str, args))})
    eventually(lambda: desk.admin.server(name)["status"] != "connecting")
    assert desk.admin.server(name)["error"] is None


def test_server_everything(desk, user, model):
    add(desk, "all", NPM / "mcp-server-everything")
    eventually(lambda: "trigger-elicitation-request" in user.tools("all"))
    for name in user.tools("all"):
        desk.admin.ok("PATCH", f"/api/tools/all/{name}", {"policy": "allow"})

    prompt = {"server": "all", "name": "args-prompt", "arguments": {"city": "Osaka"}}
    resources = [{"server": "all", "uri": "demo://resource/dynamic/text/1"}]
    calls = [
        Call("all__get-tiny-image"),
        Call("all__get-structured-content", location="Chicago"),
        Call("all__trigger-long-running-operation", duration=1, steps=2),
        Call("all__get-resource-links", count=2),
    ]
    model.play(calls, echo)
    run = user.chat(prompt=prompt, resources=resources)
    steps = {step["tool"]: step for step in run["steps"]}
    assert [step["status"] for step in run["steps"]] == ["ok"] * 6
    assert "Osaka" in model.requests[0]["messages"][-1]["content"]
    assert user.get(f"/api/files/{steps['get-tiny-image']['files'][0]['id']}").content.startswith(b"\x89PNG")
    assert steps["trigger-long-running-operation"]["progress"] > 0
    assert len(steps["get-resource-links"]["links"]) == 2

    user.answer(run := user.call("all", "trigger-elicitation-request"), name="Ana")
    assert "Ana" in result(user.ended(run))


def test_server_filesystem(desk, user, tmp_path):
    (folder := tmp_path / "shared files").mkdir()
    add(desk, "files", NPM / "mcp-server-filesystem", folder)
    user.decide(run := user.call("files", "write_file", path=str(folder / "a.txt"), content="日本語"))

    assert [step["status"] for step in user.ended(run)["changes"]] == ["ok"]
    assert result(user.call("files", "read_text_file", path=str(folder / "a.txt"))) == "日本語"
    assert user.call("files", "read_text_file", path=str(tmp_path / "b.txt"))["steps"][0]["status"] == "error"


def test_mcp_server_time(desk, user):
    add(desk, "time", PYTHON / "mcp-server-time")
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    assert "T21:00" in result(user.call("time", "convert_time", time="12:00", **zones))


def test_mcp_server_git(desk, user, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "notes.txt").write_text("Hello")
    add(desk, "git", PYTHON / "mcp-server-git", "--repository", tmp_path)
    user.decide(run := user.call("git", "git_add", repo_path=str(tmp_path), files=["notes.txt"]))
    user.ended(run)

    assert "+Hello" in result(user.call("git", "git_diff_staged", repo_path=str(tmp_path)))


def test_a_server_on_mcp_2(desk, user):
    script = """
        from importlib.metadata import version
        from mcp.server import MCPServer
        from mcp.types import ToolAnnotations

        server = MCPServer("two")

        @server.tool(annotations=ToolAnnotations(read_only_hint=True))
        def total(numbers: list[int]) -> dict[str, int]:
            return {"total": sum(numbers), "sdk": int(version("mcp")[0])}

        server.run()
    """
    add(desk, "two", PYTHON / "python", "-c", textwrap.dedent(script))
    assert json.loads(result(user.call("two", "total", numbers=[40, 2]))) == {"total": 42, "sdk": 2}


def test_a_code_change_is_tested_revised_and_committed_after_approval(desk, user, model, tmp_path):
    def git(*arguments):
        return subprocess.run(["git", "-C", tmp_path, *arguments], check=True, capture_output=True, text=True).stdout

    (tmp_path / "vat.py").write_text("RATE = 0.2\n")
    for command in ("init", "config user.name Test", "config user.email test@example.com", "add .", "commit -m First"):
        git(*command.split())
    add(desk, "git", PYTHON / "mcp-server-git", "--repository", tmp_path)
    add(desk, "filesystem", NPM / "mcp-server-filesystem", tmp_path)
    wrong, right = (f"RATE = 0.2\n\ndef gross(net):\n    return net * {factor}\n" for factor in ("RATE", "(1 + RATE)"))
    change = {
        "repository": str(tmp_path),
        "file": "vat.py",
        "request": "Add gross",
        "tests": "assert gross(100) == 120",
    }

    model.answer(Code={"code": wrong})
    failed = user.start("workflow", "code_change", **change | {"tests": f"def test_it():\n    {change['tests']}"})
    assert (failed["status"], "still fail" in failed["error"], failed["changes"]) == ("failed", True, [])

    model.answer(Code=lambda asked: {"code": right if "AssertionError" in asked else wrong})
    run = user.start("workflow", "code_change", **change)
    assert (run["status"], git("status", "--short")) == ("waiting", "")
    assert [step["tool"] for step in user.approve_all(run)["changes"]] == ["write_file", "git_add", "git_commit"]
    assert (git("log", "-1", "--format=%s"), git("show", "HEAD:vat.py")) == ("Add gross\n", right)
