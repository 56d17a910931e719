"""The names that other people's programs, scripts and workflows rely on."""

import json
import subprocess
import sys

import pytest

from glassdesk import workflows
from tests.golden import product
from tests.golden.expected import assert_kept
from tests.support.desk import ROOT, environment


def without_prose(value):
    if isinstance(value, list):
        return [without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    # A field that is named "description" has a schema, not a text, and stays.
    prose = {key for key in ("description", "summary") if isinstance(value.get(key), str)}
    return {key: without_prose(item) for key, item in value.items() if key not in prose}


def commands_under(command, name):
    """Gives a line for each command, and one for each of its arguments and options."""
    lines = [name]
    lines += [f"{name} {'/'.join(parameter.opts + parameter.secondary_opts)}" for parameter in command.params]
    for word, subcommand in getattr(command, "commands", {}).items():
        lines += commands_under(subcommand, f"{name} {word}")
    return lines


def test_the_openapi_document_keeps_all_but_its_prose(desk):
    document = without_prose(desk.admin.ok("GET", "/openapi.json"))
    del document["info"]["version"]
    paths, schemas = document.pop("paths"), document["components"].pop("schemas")
    operations = {
        f"{method.upper()} {path}": operation
        for path, methods in paths.items()
        for method, operation in methods.items()
    }

    why = (
        "Clients are generated from it. An operation's id comes from its function's name, "
        "and a schema's name and title from its class's."
    )
    assert_kept("openapi.json", document | operations | schemas, why)


@pytest.mark.slow
def test_routes_keep_their_order(tmp_path):
    code = "import sys; from tests.golden import product; product.write_routes(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, tmp_path], cwd=ROOT, env=environment(tmp_path), check=True)
    routes = json.loads((tmp_path / "routes.json").read_text())
    lines = [f"{','.join(methods) or '*'} {path}" for methods, path in routes]

    why = "The first route that matches a request answers it, and some of ours must come before Chainlit's."
    assert_kept("routes.json", lines, why)


def test_commands_and_options_keep_their_names():
    commands = commands_under(product.root_command(), "glassdesk")
    assert_kept("commands.json", commands, "Scripts and deployments call these.")


def test_the_python_interface_keeps_its_names():
    names = sorted(name for name in workflows.__all__ if hasattr(workflows, name))
    assert_kept("workflow_exports.json", names, "The workflows that people have written import these.")
