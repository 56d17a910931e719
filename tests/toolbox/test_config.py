import json
import os
from pathlib import Path

import pytest

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.config.file import as_file, parse
from glassdesk.toolbox.config.launch import command_line, fill_variables
from glassdesk.toolbox.config.secrets import secrets_of
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.scrubbing import scrub_secrets

CLEAN = '{"mcpServers": {"crm": {"url": "http://127.0.0.1:9/mcp"}}}'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("mcpServers", "servers").encode(),
        f'{{"editor.fontSize": 14, "mcp": {CLEAN.replace("mcpServers", "servers")}}}'.encode(),
        CLEAN[1:-1].encode(),
        f"```json\n{CLEAN}\n```".encode(),
        f"// Add this:\n{CLEAN[1:-1]}".encode(),
        CLEAN.replace("crm", "io.github.acme/crm").replace('"url"', '"args": null, "url"').encode(),
        b'"crm": {"serverUrl": " http://127.0.0.1:9/mcp", "transportType": "sse", "env": null}, // ours',
        b'// ours\r\n{"mcpServers": {"crm": {"url": "http://127.0.0.1:9/mcp", /* x */},},}',
        *(
            CLEAN.replace('"url"', f'"type": "{kind}", "url"').encode()
            for kind in ("streamableHttp", "streamable-http")
        ),
    ],
)
def test_a_file_as_editors_save_it_is_read(content):
    configs, errors = vars(parse(content, {})).values()
    assert (configs["crm"].url, errors) == ("http://127.0.0.1:9/mcp", {})
    assert ServerConfig.model_validate(configs["crm"].model_dump()) == configs["crm"]


@pytest.mark.parametrize(
    ("content", "error"),
    [(b"", Invalid), (b"[]", Invalid), (b"\xff", Invalid), (b"[" * 5000, Invalid), (b" " * 300_000, TooLarge)],
    ids=["empty", "list", "binary", "deep", "large"],
)
def test_what_is_no_such_file_is_refused(content, error):
    with pytest.raises(error):
        parse(content, {})


def test_each_bad_entry_gets_its_own_error():
    errors = parse(
        b'{"mcpServers": {"a/": {}, "c": {"command": "x", "args": "-y"}, "d": {"url": "ftp://x"}}}', {}
    ).errors
    assert [error.split(":")[0] for error in errors.values()] == [
        "a name has 1 to 100 characters, and no slash",
        "args",
        "url",
    ]


def test_an_entry_without_a_name_gets_one_that_no_other_server_has():
    known = parse(b"http://127.0.0.1:9/mcp", {}).configs
    assert list(parse(b'{"type": "http", "url": "http://127.0.0.1:9/mcp"}', known).configs) == ["127.0.0.1"]
    assert list(parse(b"http://127.0.0.1:10/mcp", known).configs) == ["127.0.0.1-2"]


def test_other_hosts_words_are_understood():
    config = one({"url": "http://127.0.0.1:9/", "enabled": False, "requestInit": {"headers": {"X-Team": "a"}}})
    assert (config.disabled, config.headers) == (True, {"X-Team": "a"})
    assert fill_variables(one({"command": "x", "args": ["~/Desktop", "a~"]}), {}).args == [
        f"{Path.home()}/Desktop",
        "a~",
    ]


def one(entry, known=None):
    entries = parse(json.dumps({"mcpServers": {"s": entry}}).encode(), {"s": known} if known else {})
    return entries.configs.get("s") or entries.errors["s"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"command": "sh", "args": ["-c", "${input:x}"]}, "write this one in yourself"),
        ({"url": "https://${input:host}/mcp"}, "write this one in yourself"),
        ({"command": "x", "env": {"A": "${input:a}"}, "perUser": False}, "a shared server cannot"),
        ({"command": "x", "args": ["${workspaceFolder}"]}, "write the folder's path"),
        ({"command": "x", "envFile": ".env"}, "envFile"),
        ({"url": "http://h", "headers": {"A": "line\nbreak"}}, "a character that a header cannot"),
        ({"url": "http://h:port/"}, "give a whole address"),
    ],
)
def test_an_entry_that_cannot_work_says_what_to_do(entry, words):
    assert words in one(entry)


@pytest.mark.parametrize(
    "entry",
    [
        {"url": "https://h/mcp?api_key=hunter2hunter2&region=europe-west"},
        {"url": "https://ana:hunter2hunter2@h/mcp"},
        {"url": "https://h/s/hunter2hunter2a7c9e0b1d/mcp"},
        {"url": "https://h/mcp", "headers": {"Authorization": "Bearer hunter2hunter2", "X-Region": "europe-west"}},
        {"url": "https://h/mcp", "oauth": {"clientId": "id", "clientSecret": "hunter2hunter2"}},
        {"command": "x", "env": {"GITHUB_PAT": "hunter2hunter2", "REGION": "europe-west"}},
        {"command": "x", "env": {"DATABASE": "Server=h;Pwd=hunter2hunter2;"}},
        {"command": "x", "args": ["--api-key", "hunter2hunter2", "--token", "another-one", "europe-west"]},
        {"command": "x", "args": ["--token=hunter2hunter2"]},
        {"command": "x", "args": ["-e", "API_TOKEN=hunter2hunter2"]},
        {"command": "x", "args": ["--header", "Authorization: Bearer hunter2hunter2"]},
        {"command": "x", "args": ["postgresql://ana:hunter2hunter2@h/db"]},
        {"command": "x", "args": ["--config", '{"apiKey": "hunter2hunter2"}']},
        {"command": "x --api-key hunter2hunter2"},
    ],
)
def test_a_secret_is_not_exported_or_repeated_and_survives_an_import_of_the_export(entry):
    config = one(entry)
    exported = as_file({"s": config})

    assert "hunter2" not in exported
    assert "hunter2" not in scrub_secrets(json.dumps(entry), secrets_of(config))
    assert scrub_secrets("europe-west", secrets_of(config)) == "europe-west"
    assert parse(exported.encode(), {"s": config}).configs == {"s": config}
    assert "write each secret" in parse(exported.encode(), {}).errors["s"]


def test_what_is_no_secret_is_exported_as_it_is():
    entry = {
        "command": "npx",
        "args": ["-y", "@scope/server-filesystem@2026.8.31", "/srv/a b"],
        "env": {"T": "${input:t}"},
    }
    assert json.loads(as_file({"s": one(entry)}))["mcpServers"]["s"] == entry


def test_a_saved_secret_does_not_follow_a_changed_address():
    before = one({"url": "https://h/mcp", "headers": {"Key": "k"}})
    assert one({"url": "https://h/v2", "headers": {"Key": "<secret>"}}, before).headers == {"Key": "k"}
    assert "write each secret" in one({"url": "https://other/mcp", "headers": {"Key": "<secret>"}}, before)


def test_variables_are_filled_in_once_and_a_missing_one_is_named(monkeypatch):
    monkeypatch.setenv("OURS", "ours")
    config = one({"url": "http://h/${input:a}?k=${env:OURS}", "headers": {"A": "${input:a} ${GONE:-default}"}})
    ready = fill_variables(config, {"a": "../${OURS}"})
    assert (ready.url, ready.headers) == ("http://h/..%2F%24%7BOURS%7D?k=ours", {"A": "../${OURS} default"})

    for_the_command = one({"command": "x", "args": ["${OURS}", "${UNSET}"], "env": {"OURS": "theirs"}})
    assert fill_variables(for_the_command, {}).args == ["${OURS}", "${UNSET}"]
    with pytest.raises(NotSent, match="variable UNSET"):
        fill_variables(one({"command": "x", "env": {"A": "${UNSET}"}}), {})


def test_a_command_is_found_when_it_is_saved_and_its_path_may_hold_spaces(tmp_path, monkeypatch):
    (folder := tmp_path / "my tools").mkdir()
    (program := folder / "serve").touch(0o755)
    with monkeypatch.context() as terminal:
        terminal.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        saved = one({"command": "serve 'a b' c"})

    assert command_line(saved) == [str(program), "a b", "c"]
    assert command_line(one({"command": str(program)})) == [str(program)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${NOT_SET:-/srv/data}", "/srv/data"),
        ("${env:NOT_SET:-/srv/data}", "/srv/data"),
        ("${EMPTY:-/srv/data}", "/srv/data"),
        ("${OURS:-/srv/data}", "ours"),
        ("a${NOT_SET:-}b", "ab"),
        ("${NOT_SET:-${OURS}/data}", "ours/data"),
        ("${OURS:-${NOT_SET}}", "ours"),
        ("${NOT_SET:-~/data}", f"{Path.home()}/data"),
    ],
)
def test_a_default_is_used_wherever_variables_are_filled_in(monkeypatch, text, expected):
    monkeypatch.setenv("OURS", "ours")
    monkeypatch.setenv("EMPTY", "")
    command = fill_variables(one({"command": text, "args": [text], "cwd": text, "env": {"A": text}}), {})
    assert [command.command, *command.args, command.cwd, command.env["A"]] == [expected] * 4

    entry = {"url": f"http://127.0.0.1:9/{text}", "headers": {"A": text}, "oauth": {"clientSecret": text}}
    address = fill_variables(one(entry), {})
    assert address.url == f"http://127.0.0.1:9/{expected}"
    assert [address.headers["A"], address.oauth.client_secret] == [expected] * 2


def test_a_secret_that_is_a_variables_default_is_not_exported():
    config = one({"command": "x", "env": {"TOKEN": "${TOKEN:-hunter2}", "KEY": "${KEY}"}})
    assert json.loads(as_file({"s": config}))["mcpServers"]["s"]["env"] == {"TOKEN": "<secret>", "KEY": "${KEY}"}


def test_an_escaped_pair_is_one_character_wherever_it_stands():
    entry = {"command": "x", "args": ["😀"], "cwd": "😀", "env": {"😀": "${input:a}😀"}}
    escaped = json.dumps({"mcpServers": {"😀": entry}, "inputs": [{"id": "a", "description": "😀"}]})
    assert "\\ud83d\\ude00" in escaped

    config = parse(escaped.encode(), {}).configs["😀"]
    assert config.model_dump(include=set(entry)) == entry
    assert config.inputs == {"a": "😀"}


def test_half_of_an_escaped_pair_is_refused():
    assert one({"command": "x", "args": ["\ud83d"]}).startswith("args")
