"""The command line."""

import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.desk import GLASSDESK, NOWHERE, ROOT, Desk, environment, is_gone, run_cli, using
from tests.support.loopback import eventually
from tests.support.scripted_model import DEDUCT, LOOK_UP, PASSES_CHECK, Call, echo


def test_ask_shows_the_steps_beside_the_answer(desk, model):
    model.play(LOOK_UP, "It was \x1b[2Jdelivered.")
    done = desk.cli("ask", "Where is ORD-123456?")

    assert (done.returncode, done.stdout) == (0, "It was [2Jdelivered.\n")
    assert "Orders · Get order details · ORD-123456" in done.stderr


@pytest.mark.parametrize(("typed", "left"), [("y\n", 6), ("", 8)])
def test_ask_writes_only_after_a_yes(desk, model, typed, left):
    model.play(DEDUCT, echo)
    assert "Quantity: 2" in desk.cli("ask", "Take 2", stdin=typed).stderr
    assert desk.stock() == left


def test_doctor_passes_a_healthy_install(desk, model):
    model.play(*PASSES_CHECK)
    done = desk.cli("doctor")

    assert done.returncode == 0
    assert "Server orders: 5 tools" in done.stdout


def test_doctor_says_how_to_mend_a_model_and_a_server(desk):
    desk.admin.add_server("crm", {"command": "no-such-command"})
    done = run_cli(desk.folder, desk.env | {"OPENAI_BASE_URL": NOWHERE}, "doctor")

    model, server = (line for line in done.stdout.splitlines() if line.startswith("FAIL"))
    assert done.returncode == 1
    assert "cannot be reached" in model
    assert "OPENAI_BASE_URL" in model
    assert "no-such-command" in server


def test_a_busy_port_gets_one_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run_cli(tmp_path, environment(tmp_path), "serve", "--port", str(port))

    assert done.returncode == 1
    assert done.stderr == f"Port {port} is in use: stop what is using it, or choose another with --port.\n"


@pytest.mark.parametrize(
    "setting",
    ["GLASSDESK_MODEL=gpt", "GLASSDESK_ADMIN_TOKEN=short", "GLASSDESK_DEMO=maybe", "GLASSDESK_DATABASE_URL=what"],
)
def test_a_bad_setting_in_dot_env_gets_one_sentence_that_names_it(tmp_path, setting):
    (tmp_path / ".env").write_text(setting + "\r\n", encoding="utf-8-sig")
    done = run_cli(tmp_path, environment(tmp_path, GLASSDESK_ADMIN_TOKEN=None), "doctor")

    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.startswith(setting.split("=")[0])


def test_chainlit_run_serves_the_same_app(tmp_path, model):
    (tmp_path / ".chainlit").mkdir()
    for name in ("app.py", "public", ".chainlit/config.toml"):
        (tmp_path / name).symlink_to(ROOT / name)
    command = [Path(sys.executable).with_name("chainlit"), "run", "app.py", "--headless"]
    desk = Desk(tmp_path, command, **using(model)).start()
    try:
        model.play(LOOK_UP, echo)
        assert "DELIVERED" in desk.admin.chat()["answer"]
        assert desk.setup_link.startswith(desk.url)
    finally:
        children = desk.stop()
    eventually(lambda: all(map(is_gone, children)))
    assert "Traceback" not in desk.log.read_text()


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_the_run_of_an_ask_that_died_ends_or_can_be_stopped(desk, user, model, ending):
    model.play(DEDUCT)
    as_a_background_job = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    command, pipe = [*as_a_background_job, *GLASSDESK, "ask", "Take 2", "--user", user.name], subprocess.PIPE
    with subprocess.Popen(command, cwd=desk.folder, env=desk.env, stdin=pipe, stdout=pipe, stderr=pipe) as ask:
        run = {"id": eventually(lambda: user.ok("GET", "/api/approvals"))[0]["run_id"]}
        ask.send_signal(ending)
        ask.wait(60)
    if ending == signal.SIGKILL:
        user.ok("POST", f"/api/runs/{run['id']}/cancel")

    run = user.run(run)
    assert (run["status"], run["steps"][0]["status"], desk.stock()) == ("cancelled", "cancelled", 8)


def test_a_second_server_on_the_same_data_is_refused(desk):
    done = desk.cli("serve", "--port", "0")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "already serving" in done.stderr


def test_an_import_from_the_terminal_reaches_the_running_server(desk, stdio_lab):
    done = desk.cli("servers", "import", "-", stdin=json.dumps({"servers": {"lab": stdio_lab.config, "bad": {}}}))

    assert (done.returncode, done.stdout) == (1, "Added lab: 9 tools\n")
    assert done.stderr == 'Not added bad: give either "command" or "url"\n'
    eventually(lambda: desk.admin.ok("GET", "/api/tools", q="crash"))


def test_ask_puts_a_servers_form_to_the_terminal(desk, model, office):
    model.play(Call("office__book"), echo)
    done = desk.cli("ask", "Book", stdin="y\ny\nAna\n\n0\n")
    assert '{"guest":"Ana","seats":2,"window":true}' in done.stdout
