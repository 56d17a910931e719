"""Makes a configuration ready to use: fills in its variables, finds its command, and chooses its environment."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import regex
from mcp.client.stdio import get_default_environment

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.config.server_config import OAuthClient, ServerConfig

# A server's process gets these variables, besides PATH, HOME and the like. It never sees our keys.
_PASSED_ON = {
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "LANG", "TZ", "TMPDIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
}
# npx and uvx are usually in these folders, which a service's PATH may lack.
_USUAL_FOLDERS = (str(Path(sys.executable).parent), "~/.local/bin", "/usr/local/bin", "/opt/homebrew/bin")
# This matches ${input:ID}, ${NAME} and ${env:NAME}. The last two may end in :-DEFAULT, which may hold more variables.
_VARIABLE = regex.compile(
    r"\$\{(?:input:(?P<input>[^}]+)|(?P<env>env:)?(?P<name>[^}:]+)(?::-(?P<default>(?:(?R)|[^}])*+))?)\}"
)


def fill_variables(config: ServerConfig, inputs: Mapping[str, str]) -> ServerConfig:
    """Returns the configuration with its variables and a user's inputs filled in.

    Both are filled in one pass, so that a user's value cannot name a variable of ours.
    """

    def value_of(found: regex.Match[str], in_url: bool = False) -> str:
        if found["input"]:
            return _value_of_input(found, inputs, in_url)
        value = str(Path.home()) if found["name"] == "userHome" else os.environ.get(found["name"])
        if not value and found["default"] is not None:  # also for an empty one, as in a shell
            return _VARIABLE.sub(lambda inner: value_of(inner, in_url), _expand_home(found["default"]))
        if value is None:
            raise NotSent(_("it needs the variable %(name)s, which is not set for Glassdesk", name=found["name"]))
        return value

    def value_in_argument(found: regex.Match[str]) -> str:
        """Leaves a ${NAME} for the command itself if its own `env` sets it, or if we have no value for it."""
        has_value = found["name"] in {"userHome", *os.environ} or found["default"] is not None
        is_ours = found["env"] or (has_value and found["name"] not in config.env)
        return value_of(found) if is_ours else found[0]

    def fill_client(oauth: OAuthClient) -> OAuthClient:
        given = oauth.model_dump(include={"client_id", "client_secret", "private_key"}, exclude_none=True)
        return oauth.model_copy(update={name: _VARIABLE.sub(value_of, value) for name, value in given.items()})

    changes = {
        "command": config.command and _VARIABLE.sub(value_of, config.command),
        "args": [_VARIABLE.sub(value_in_argument, _expand_home(arg)) for arg in config.args],
        "cwd": config.cwd and _VARIABLE.sub(value_of, _expand_home(config.cwd)),
        "env": {name: _VARIABLE.sub(value_of, value) for name, value in config.env.items()},
        "url": config.url and _VARIABLE.sub(lambda found: value_of(found, in_url=True), config.url),
        "headers": {name: _VARIABLE.sub(value_of, value).strip() for name, value in config.headers.items()},
        "oauth": config.oauth and fill_client(config.oauth),
    }
    return config.model_copy(update=changes)


def find_command(config: ServerConfig) -> str | None:
    if not config.command:
        return None
    return _which(_split_command(config)[0], config)


def command_line(config: ServerConfig) -> list[str]:
    name, *args = _split_command(config)
    if config.cwd and not Path(config.cwd).is_dir():
        raise NotSent(_("the folder %(name)s does not exist", name=config.cwd))
    path = _which(name, config)
    if not path and config.found_at:
        path = shutil.which(config.found_at)
    if not path:
        raise NotSent(_("the command %(name)s was not found: install it, or give its full path", name=name))
    return [path, *args]


def environment(config: ServerConfig, program: str) -> dict[str, str]:
    env = get_default_environment() | {name: value for name, value in os.environ.items() if name.upper() in _PASSED_ON}
    # npx looks for node, which stands beside it.
    env["PATH"] = os.pathsep.join(filter(None, [env.get("PATH"), str(Path(program).parent)]))
    return env | config.env


def _value_of_input(found: regex.Match[str], inputs: Mapping[str, str], in_url: bool) -> str:
    if found["input"] not in inputs:  # it stands where no user is asked for it
        return found[0]
    value = inputs[found["input"]]
    return quote(value, safe="") if in_url else value


def _expand_home(path: str) -> str:
    """Turns a leading ~ into ${userHome}, since READMEs write ~/Desktop as if there were a shell."""
    return re.sub(r"^~(?=/|$)", "${userHome}", path)


def _split_command(config: ServerConfig) -> list[str]:
    """Returns the program and its arguments.

    Cursor allows a whole command line in "command". A path with spaces in it stays whole.
    """
    command = config.command or ""
    if config.args or _which(command, config):
        return [command, *config.args]
    try:
        return shlex.split(command, posix=os.name == "posix") or [command]
    except ValueError:
        return [command]


def _which(name: str, config: ServerConfig) -> str | None:
    folders = [config.env.get("PATH") or os.environ.get("PATH", ""), *map(os.path.expanduser, _USUAL_FOLDERS)]
    if Path(name).name != name:
        name = str(Path(config.cwd or "", os.path.expanduser(name)))  # noqa: PTH111  (which never raises)
    found = shutil.which(name, path=os.pathsep.join(folders))
    return str(Path(found).absolute()) if found else None
