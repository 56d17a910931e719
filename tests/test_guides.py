"""The guides' examples work, and the commands, labels and messages that they quote exist."""

import ast
import json
import os
import re
import shutil
import ssl
import subprocess
import tomllib
from configparser import ConfigParser
from functools import cache
from importlib import import_module

import httpx
import pytest
import typer
from babel.messages.pofile import read_po

from tests.support.desk import PASSWORD, ROOT
from tests.support.loopback import eventually, free_port, listens
from tests.support.raw_server import tool

DOCS, DEPLOY = ROOT / "docs", ROOT / "deploy"
GUIDES = [DOCS / f"{name}.md" for name in ("getting-started", "first-system", "deploying", "troubleshooting")]
WITH_COMMANDS = [DOCS / f"{name}.md" for name in ("deploying", "troubleshooting", "administration", "operations")]
WITH_COMMANDS += sorted((DEPLOY / "systemd").glob("*.service"))
VALUE = "…"  # stands for the part of a message that varies


def file_name(path):
    return path.name


@cache
def translated_strings():
    (path,) = (ROOT / "glassdesk").rglob("ja.po")
    with path.open("rb") as file:
        return {re.sub(r"%\(\w+\)[.\d]*[a-z]", VALUE, message.id) for message in read_po(file)}


def f_strings_in_the_source():
    """Gives the messages that are not translated, such as those about a setting."""
    for path in (ROOT / "glassdesk").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.JoinedStr):
                yield "".join(part.value if isinstance(part, ast.Constant) else VALUE for part in node.values)


def unit(name):
    parser = ConfigParser(interpolation=None)
    parser.read(DEPLOY / "systemd" / name)
    return parser["Service"]


def test_the_first_systems_server_and_rule_do_what_the_guide_says(desk, raw):
    config, rule = re.findall(r"```json\n(.*?)```", (DOCS / "first-system.md").read_text(), re.DOTALL)
    config = config.replace("https://billing.example.com", raw.url)
    refund = tool("issue_refund", reads=False, inputSchema={"properties": {"amount": {"type": "number"}}})
    raw.replies["tools/list"] = {"tools": [tool("get_invoice"), refund, tool("delete_invoice", reads=False)]}
    clerk, accountant = desk.new_user(), desk.new_user(groups=["Finance"])

    assert desk.admin.ok("POST", "/api/servers/import", json.loads(config))["servers"][0]["status"] == "off"
    desk.admin.switch("billing", True)
    eventually(lambda: desk.admin.server("billing")["status"] == "up")
    desk.admin.set_tool("billing", "delete_invoice", policy="deny")
    desk.admin.add_rule(**json.loads(rule))

    assert clerk.call("billing", "get_invoice")["steps"][0]["status"] == "ok"
    assert clerk.call("billing", "delete_invoice")["steps"][0]["status"] == "denied"
    small = clerk.call("billing", "issue_refund", amount=80)
    large = clerk.call("billing", "issue_refund", amount=800)
    assert not clerk.approval_of(small)["approvers"]
    assert accountant.approval_of(large)["approvers"].casefold() == "finance"

    clerk.decide(small, "reject")
    accountant.decide(large)
    clerk.ended(small)
    clerk.ended(large)
    assert raw.calls == [("get_invoice", "Bearer YOUR-KEY"), ("issue_refund", "Bearer YOUR-KEY")]


@pytest.mark.parametrize("path", WITH_COMMANDS, ids=file_name)
def test_each_quoted_command_and_option_exists(path):
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    glassdesk = typer.main.get_command(import_module(scripts["glassdesk"].partition(":")[0]).app)
    quoted = re.findall(r"(?m)(?:^|`|bin/|sudo )glassdesk(?:-admin)? ([a-z][^`\n]*)", path.read_text())

    assert quoted
    for line in quoted:
        command, words = glassdesk, line.split()
        while hasattr(command, "commands"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {option for parameter in command.params for option in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", line)) <= options, line


@pytest.mark.parametrize("guide", GUIDES, ids=file_name)
def test_each_label_in_bold_is_one_that_the_pages_show(guide):
    # A whole sentence in bold is a heading, and "Admin, Users" is a path of two labels.
    in_bold = [words for words in re.findall(r"\*\*(.+?)\*\*", guide.read_text()) if not words.endswith(".")]
    labels = {label.replace("Finance", VALUE) for words in in_bold for label in words.split(", ")}
    shown = {string.partition(":")[0] for string in translated_strings()}

    assert labels
    assert labels - shown == set()


def test_each_message_in_troubleshooting_is_one_that_the_product_has():
    quoted = re.findall(r"(?m)^\| `([^`]+)` \|", (DOCS / "troubleshooting.md").read_text())
    messages = "\n".join([*translated_strings(), *f_strings_in_the_source()])

    assert quoted
    assert [message for message in quoted if message not in messages] == []


def test_the_manuals_index_leads_to_every_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)", (DOCS / "README.md").read_text()))
    assert linked == {page.name for page in DOCS.glob("*.md")} - {"README.md"}


def test_the_deployments_settings_are_documented_ones():
    names = set(re.findall(r"(?m)^(\w+)=", (DEPLOY / "systemd" / "glassdesk.env").read_text()))
    documented = set(re.findall(r"`([A-Z_]+)`", (DOCS / "settings.md").read_text()))

    assert names
    assert names <= documented


def test_the_backup_units_clean_up_deletes_only_old_nightly_backups(tmp_path):
    for name in ("nightly-old.zip", "nightly-new.zip", "before-upgrade-old.zip"):
        (tmp_path / name).touch()
    for path in tmp_path.glob("*-old.zip"):
        os.utime(path, (0, 0))

    command = unit("glassdesk-backup.service")["ExecStartPost"].replace("/var/backups/glassdesk", str(tmp_path))
    subprocess.run(command.split(), check=True)

    assert sorted(map(file_name, tmp_path.iterdir())) == ["before-upgrade-old.zip", "nightly-new.zip"]


@pytest.fixture
def tls_proxy(desk, tmp_path):
    """Runs deploy/nginx-tls.conf in front of the desk, and gives a client that trusts its certificate."""
    nginx = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    if not (nginx and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not installed.")
    certificate, port = tmp_path / "desk.example.com.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=desk -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", certificate.with_suffix(".key")], check=True)

    site = (DEPLOY / "nginx-tls.conf").read_text()
    for theirs, ours in {
        "listen 80;": f"listen 127.0.0.1:{free_port()};",
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:8000": desk.url,
        "/etc/ssl/certs": str(tmp_path),
        "/etc/ssl/private": str(tmp_path),
    }.items():
        assert theirs in site
        site = site.replace(theirs, ours)
    folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {site} }}"
    )

    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        try:
            eventually(lambda: listens(port))
            trust = ssl.create_default_context(cafile=certificate)
            with httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trust, timeout=120) as client:
                yield client
        finally:
            process.kill()


def test_a_browser_can_sign_in_through_the_tls_proxy(tls_proxy, user):
    origin = {"Origin": str(tls_proxy.base_url).rstrip("/")}
    reply = tls_proxy.post("/login", data={"username": user.name, "password": PASSWORD}, headers=origin)

    assert reply.is_success, reply.text
    assert "secure" in reply.headers["set-cookie"].lower()
    assert user.name in tls_proxy.get("/account").text
